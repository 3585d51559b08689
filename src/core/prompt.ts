import Mustache from 'mustache';
import prettyMs from 'pretty-ms';
import { countItems } from './assign.ts';
import type { Finding, Orientation } from './events.ts';
import { type Situation, taskChecks } from './situation.ts';
import { workedMs } from './state.ts';
import { dollars, firstBytes, lastBytes, oneLine } from './text.ts';

export const NOTES_BYTES = 8_000;
const FINDINGS_BYTES = 4_200;
const AUDIT_LIST_BYTES = 3_000;
const BRIEF_BYTES = 100_000;
const VARIABLES = [
  'iteration',
  'move',
  'why',
  'findings',
  'item',
  'audit',
  'wholeTask',
  'parallel',
  'previousDiff',
  'task',
  'itemsFile',
  'brief',
  'progress',
  'notes',
  'checks',
  'protect',
  'mayChange',
  'iterationsLeft',
  'usdLeft',
  'timeLeft',
] as const;
const KNOWN_NAME = new RegExp(`^(${VARIABLES.join('|')}|(progress\\.)?(done|total)|\\.)$`);

export interface Briefing {
  iteration: number;
  orientation: Orientation;
  /** The user's own words about the whole task. */
  brief: string;
  notes: string;
  /** Where the diff of a result that was set aside can be read. */
  previousDiff?: string;
}

export function renderPrompt(template: string, situation: Situation, briefing: Briefing): string {
  const { state, settings, now } = situation;
  const { orientation, brief, notes } = briefing;
  const { limits } = settings;
  const isAudit = orientation.move === 'audit';
  const items = isAudit ? '' : describeItems(situation, orientation);
  const auditList = isAudit ? auditListOf(orientation) : '';
  const view: Record<(typeof VARIABLES)[number], unknown> = {
    iteration: briefing.iteration,
    move: orientation.move,
    why: orientation.why,
    findings: describeFindings(orientation.findings, FINDINGS_BYTES - Buffer.byteLength(auditList)),
    item: items,
    audit: auditList,
    wholeTask: !orientation.assignment,
    parallel: orientation.parallel,
    previousDiff: briefing.previousDiff,
    task: state.run.task,
    itemsFile: state.run.itemsFile ?? state.run.task,
    brief:
      brief.length > BRIEF_BYTES ? `${firstBytes(brief, BRIEF_BYTES)}\n\n(The rest is in the file.)` : brief.trim(),
    progress: situation.items.length > 0 ? countItems(situation.items) : undefined,
    notes: firstBytes(notes, NOTES_BYTES).trim(),
    checks: taskChecks(situation)
      .map(({ command }) => `\`${command}\``)
      .join(', '),
    protect: settings.protect.join(', '),
    mayChange: settings.may_change.join(', '),
    iterationsLeft: Math.max(0, limits.iterations - state.iterations.size - 1),
    usdLeft: dollars(Math.max(0, limits.usd - (state.cost.usd ?? 0))),
    timeLeft: prettyMs(Math.max(0, Math.min(limits.iteration_time, limits.time - workedMs(state, now))), {
      compact: true,
    }),
  };
  return Mustache.render(template, view, {}, { escape: String });
}

/** Throws if the template's tags do not pair up, or if one names no variable. */
export function checkTemplate(template: string): void {
  const unknown = variablesIn(Mustache.parse(template)).find((name) => !KNOWN_NAME.test(name));
  if (unknown !== undefined) throw new Error(`{{${unknown}}} is not one of ${VARIABLES.join(', ')}`);
}

function variablesIn(spans: Mustache.TemplateSpans): string[] {
  return spans.flatMap(([type, name, , , inner]) => [
    ...(['name', '&', '#', '^'].includes(type) ? [name] : []),
    ...(Array.isArray(inner) ? variablesIn(inner) : []),
  ]);
}

function describeItems({ items }: Situation, { assignment }: Orientation): string {
  const ids = new Set(assignment?.items.map((item) => item.id));
  const assigned = items.filter((item) => ids.has(item.id));
  const lines = assigned.flatMap((item) => [
    assigned.length > 1 ? `- ${item.text}` : item.text,
    ...item.checks.map((command) => `  Its check: \`${command}\``),
  ]);
  const details = new Set(assigned.map((item) => item.details.trim()).filter(Boolean));
  return [lines.join('\n'), ...details].join('\n\n');
}

function auditListOf({ assignment }: Orientation): string {
  const list = (assignment?.items ?? []).map((item) => `- ${oneLine(item.text, 100)}`).join('\n');
  const shown = firstBytes(list, AUDIT_LIST_BYTES);
  return shown === list ? list : `${shown}\n- …and the others that this branch ticked; git log -p shows them.`;
}

/** A person's words are given whole. The rest shares the room, texts first and then outputs. */
function describeFindings(findings: Finding[], maxBytes: number): string {
  let room = maxBytes;
  const kept = findings.filter((finding) => {
    const size = finding.kind === 'person' ? 0 : Buffer.byteLength(finding.text) + 3;
    if (size > room) return false;
    room -= size;
    return true;
  });
  const share = Math.floor(room / kept.filter((finding) => finding.output).length) - 8;
  const describe = ({ text, output }: Finding) =>
    output && share > 40 ? `- ${text}\n\n${lastBytes(output.replace(/^/gm, '      '), share)}\n` : `- ${text}`;
  return kept.map(describe).join('\n');
}

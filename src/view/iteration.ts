import type { Finding } from '../core/events.ts';
import { iterationFindings } from '../core/findings.ts';
import { changedCode, type Iteration, type JudgedIteration, type RunState } from '../core/state.ts';
import { oneLine, sentence } from '../core/text.ts';
import { checksVerdict, lineChanges, MARKS, MOVES, shortCost } from './figures.ts';
import type { Row } from './rows.ts';
import type { Style, Tone } from './style.ts';

export type SavedIteration = Iteration & Pick<JudgedIteration, 'finished' | 'checkpoint'>;

const CORRECTIONS: Finding['kind'][] = ['mismatch', 'undone'];

/** The one lasting line of an iteration, and under it whatever a person should know. */
export function iterationRows(iteration: JudgedIteration, state: RunState, style: Style): Row[] {
  const line = iterationLine(iteration, state, style);
  return [line, ...remarksOn(iteration).map((remark) => remarkRow(style, remark.text, remark.tone))];
}

/** Also for an iteration that was stopped after its checkpoint, and has yet to be judged. */
export function iterationLine(iteration: SavedIteration, state: RunState, style: Style): Row {
  const { number, finished, checkpoint } = iteration;
  const tone = toneOfIteration(iteration);
  const checks = checksVerdict(iteration.judged);
  const figures = [
    style.dim(lineChanges(checkpoint.stat)),
    style[checks.tone](checks.text.padEnd('checks pass'.length)),
    style.dim(shortCost(finished.cost)),
  ];
  return {
    lead: `${style[tone](MARKS[tone])} ${style.dim(String(number).padStart(2))} `,
    text: `${moveLabel(iteration, style)} ${jobTag(iteration, state, style)}${titleOf(iteration)}`,
    aside: figures.join('  '),
  };
}

export function remarkRow(style: Style, text: string, tone: Tone = 'dim'): Row {
  return { lead: `     ${style.dim('↳')} `, text: style[tone](text) };
}

export function remarksOn(iteration: JudgedIteration): { text: string; tone: Tone }[] {
  const { ending, statements, refusedHosts } = iteration.finished;
  const question = questionOf(iteration);
  const corrections = iterationFindings(iteration).filter((finding) => CORRECTIONS.includes(finding.kind));
  const remarks: [Tone, string | false | undefined][] = [
    ['warn', ending.kind === 'cut' && sentence(`Cut, with its work kept: ${ending.detail}`)],
    ['bad', ending.kind === 'failed' && `The agent failed: ${ending.message}`],
    ['warn', ending.kind === 'usage-limit' && `The agent met a usage limit: ${ending.message}`],
    ...corrections.map(({ text }): [Tone, string] => ['warn', text]),
    ['warn', refusedHosts.length > 0 && `The sandbox refused ${refusedHosts.join(', ')}.`],
    ['warn', statements.blocked !== undefined && `Set aside for a person: ${statements.blocked}`],
    ['accent', question && `The agent said: ${question}`],
  ];
  return remarks.flatMap(([tone, text]) => (text ? [{ tone, text: oneLine(text, 1100) }] : []));
}

/** An agent that changes nothing and says something is usually asking, and nobody is there to answer. */
function questionOf(iteration: JudgedIteration): string | undefined {
  const { summary, done, blocked, request } = iteration.finished.statements;
  const acted = changedCode(iteration) || iteration.checkpoint.claimed.length > 0 || done;
  const isExpected = blocked !== undefined || request !== undefined || iteration.orientation.move === 'audit';
  return acted || isExpected || iteration.finished.ending.kind !== 'exited' ? undefined : summary || undefined;
}

export function lastQuestion(state: RunState | undefined): string | undefined {
  const last = state?.unreviewed.at(-1);
  return last && questionOf(last);
}

export function toneOfIteration({ finished, judged }: SavedIteration): Tone {
  if (!judged) return 'warn';
  if (finished.ending.kind === 'failed' || judged.broke.length > 0 || judged.undone.length > 0) return 'bad';
  if (judged.setAside) return 'warn';
  if (judged.closed.length > 0) return 'good';
  if (finished.ending.kind !== 'exited' || finished.statements.blocked !== undefined) return 'warn';
  return finished.statements.done && checksVerdict(judged).tone === 'good' ? 'good' : 'dim';
}

export function moveLabel({ orientation }: Iteration, style: Style): string {
  return style.accent(MOVES[orientation.move].padEnd(MOVES['next-item'].length));
}

export function titleOf({ orientation }: Iteration): string {
  return oneLine(orientation.assignment?.title ?? 'the task');
}

export function jobOf({ started }: Iteration, state: RunState): string | undefined {
  return (state.session?.header.jobs ?? 1) > 1 ? `job ${started.job + 1}` : undefined;
}

export function jobTag(iteration: Iteration, state: RunState, style: Style): string {
  const job = jobOf(iteration, state);
  return job ? `${style.dim(`[${job}]`)} ` : '';
}

export function isSaved(iteration: Iteration): iteration is SavedIteration {
  return iteration.checkpoint !== undefined;
}

export function isJudged(iteration: Iteration | undefined): iteration is JudgedIteration {
  return iteration?.judged !== undefined;
}

import Mustache from 'mustache';
import type { RunEvent } from '../../core/events.ts';
import type { RunState } from '../../core/state.ts';
import type { Status } from '../../core/status.ts';
import { dollars, oneLine, printable } from '../../core/text.ts';
import { hostsLine, requestLine } from '../ending.ts';
import { CLOSINGS, costRemarks, duration, MARKS, shortCost, toneOfOutcome } from '../figures.ts';
import { headerFacts } from '../header.ts';
import { charts, percent } from './chart.ts';
import { readableTime, timeline } from './timeline.ts';

export interface Report {
  events: RunEvent[];
  state: RunState;
  status: Status;
  /** By iteration. */
  patches: Map<number, string>;
}

const MOST_ITEMS_IN_VIEW = 8;

/** `template` gives a file of templates/report. Only the style sheet goes into the page unescaped. */
export function reportPage({ events, state, status, patches }: Report, template: (name: string) => string): string {
  const { request, refusedHosts } = status;
  const header = state.session?.header;
  const tone = toneOfOutcome(status.outcome);
  const view = {
    css: template('report.css'),
    task: printable(status.task),
    branch: printable(status.branch),
    base: printable(status.base),
    began: readableTime(state.run.at),
    tone,
    mark: MARKS[tone],
    outcome: status.outcome,
    closed: state.closed && CLOSINGS[state.closed.how],
    reason: printable(status.reason),
    next: !status.closed && printable(status.next),
    request: request && { command: printable(requestLine(request.command)), why: printable(request.why) },
    hostsLine: refusedHosts.length > 0 && printable(hostsLine(refusedHosts)),
    gauges: gauges(status, state),
    charts: charts(state, events.find((event) => event.type === 'session-started')?.items.done ?? 0),
    evidence: evidence(status),
    timeline: timeline(events, state, patches),
    facts: header ? headerFacts(header).map(([label, text]) => ({ label, text })) : [],
    warnings: header?.warnings.map(printable),
  };
  const partials = Object.fromEntries(['chart', 'iteration', 'checks'].map((name) => [name, template(`${name}.html`)]));
  return Mustache.render(template('page.html'), view, partials);
}

function gauges(status: Status, { session, workedMs }: RunState) {
  if (!session) return [];
  const { items, iterations, cost } = status;
  const { limits } = session.header;
  const gauge = (label: string, value: string, limit: string, share: number, colour = 'accent') => {
    return { label, value, limit, filled: percent(Math.min(1, share)), colour };
  };
  const spend = cost.usd === null ? 'unknown' : shortCost(cost);
  return [
    items.total > 0 && gauge('Items done', `${items.done}`, `${items.total}`, items.done / items.total, 'good'),
    gauge('Iterations', `${iterations}`, `${limits.iterations}`, iterations / limits.iterations),
    {
      ...gauge('Spend', spend, dollars(limits.usd), (cost.usd ?? 0) / limits.usd),
      note: costRemarks(status).join(' · '),
    },
    gauge('Working time', duration(workedMs), duration(limits.time), workedMs / limits.time),
  ].filter(Boolean);
}

function evidence({ proved, claimed }: Status) {
  const groups = [
    { title: 'Proved', basis: 'by a check of their own', tone: 'good', texts: proved },
    { title: 'Claimed', basis: 'with no check of their own', tone: 'warn', texts: claimed },
  ];
  return groups
    .filter(({ texts }) => texts.length > 0)
    .map(({ texts, ...group }) => ({
      ...group,
      size: texts.length,
      open: texts.length <= MOST_ITEMS_IN_VIEW,
      items: texts.map((text) => oneLine(text, 400)),
    }));
}

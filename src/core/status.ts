import { addCosts, NO_COST } from './cost.ts';
import type { ClosedItem, ItemCounts } from './events.ts';
import type { Ending, Outcome } from './outcome.ts';
import type { Cost } from './ports/meter.ts';
import { commandFor } from './situation.ts';
import { iterationsInFlight, type RunState } from './state.ts';
import { listOf, sentence } from './text.ts';

/** What `--json` prints and `notify` sends. */
export interface Status {
  task: string;
  branch: string;
  base: string;
  /** Null for a dry run. */
  outcome: Outcome | 'running' | null;
  reason: string;
  next: string;
  iterations: number;
  items: ItemCounts;
  cost: Cost;
  /** A subscription pays, so the dollars are API-equivalent. */
  subscription?: boolean;
  workedSeconds: number;
  /** Items closed in this run: those that their own check proved, and those that rest on the agent's word. */
  proved: string[];
  claimed: string[];
  refusedHosts: string[];
  request?: { command: string[]; why: string; commit: string };
  closed?: string;
}

export interface Liveness {
  /** A process holds the run. */
  running: boolean;
  /** What iterations that have not finished have spent so far. */
  unfinishedCost?: Cost;
}

export function statusOf(state: RunState, { running, unfinishedCost }: Liveness): Status {
  const { task, branch, base } = state.run;
  const { outcome, reason, next } = running ? atWork(state) : endingOf(state);
  const spent = unfinishedCost?.calls ? addCosts(state.cost, unfinishedCost) : state.cost;
  const cost = state.iterations.size === 0 && spent.usd === null ? NO_COST : spent;
  const closedItems = [...state.closedItems.values()];
  const isProved = ({ basis }: ClosedItem) => basis === 'check' && !state.proof?.weakened;
  const { request } = state;
  return {
    task,
    branch,
    base,
    outcome,
    reason,
    next,
    iterations: state.iterations.size,
    items: state.items,
    cost: { ...cost, usd: cost.usd === null ? null : Number(cost.usd.toFixed(8)) },
    ...(state.session?.header.subscription && { subscription: true }),
    workedSeconds: Math.round(state.workedMs / 1000),
    proved: closedItems.filter(isProved).map((item) => item.text),
    claimed: closedItems.filter((item) => !isProved(item)).map((item) => item.text),
    refusedHosts: refusedHosts(state),
    ...(request && { request: { command: request.argv, why: request.why, commit: request.commit } }),
    ...(state.closed && { closed: state.closed.how }),
  };
}

function atWork(state: RunState): Pick<Status, 'outcome' | 'reason' | 'next'> {
  const work = iterationsInFlight(state).map(({ number, orientation }) => {
    return `iteration ${number} is on ${orientation.assignment?.title ?? 'the task'}`;
  });
  let reason = work.length > 0 ? sentence(`At work: ${listOf(work)}`) : 'At work between iterations.';
  if (state.waiting) reason = `Waiting until ${new Date(state.waiting.until).toISOString()}. ${state.waiting.why}`;
  return { outcome: 'running', reason, next: commandFor(state, 'log', '--follow') };
}

function endingOf(state: RunState): Ending {
  const resume = commandFor(state, 'resume');
  const ending = state.active ? undefined : state.lastEnding;
  if (state.closed) {
    const next = commandFor(state, 'run');
    return { outcome: 'interrupted', reason: 'The run was closed before it ended.', ...ending, next };
  }
  if (!ending) return { outcome: 'interrupted', reason: 'The process that ran it died.', next: resume };
  if (state.ending) return state.ending;
  return { outcome: 'interrupted', reason: 'A person has answered, and the run is ready to go on.', next: resume };
}

function refusedHosts(state: RunState): string[] {
  const hosts = new Set(state.verification?.results.flatMap((result) => result.refusedHosts ?? []));
  for (const { finished } of state.iterations.values()) {
    for (const host of finished?.refusedHosts ?? []) hosts.add(host);
  }
  return [...hosts].slice(0, 50);
}

import { UNKNOWN_COST } from './cost.ts';
import type {
  ApprovalRequest,
  Check,
  CheckResult,
  ClosedItem,
  ItemCounts,
  NewEvent,
  Notice,
  Orientation,
  Revision,
  RunEvent,
} from './events.ts';
import type { Cost, CostLimit } from './ports/meter.ts';

/** The events of one iteration, as far as it has come. */
export interface Iteration {
  number: number;
  orientation: Orientation;
  started: RunEvent<'iteration-started'>;
  finished?: RunEvent<'agent-finished'>;
  checkpoint?: RunEvent<'checkpointed'>;
  judged?: RunEvent<'judged'>;
}

export type JudgedIteration = Required<Iteration>;

/** An iteration as the stall rules see it. */
export interface Step {
  iteration: number;
  fingerprint: string;
  /** Its fingerprint was new to the run. */
  progress: boolean;
  changedFiles: boolean;
  failures: (Check & { signature: string })[];
}

export interface Attempts {
  count: number;
  /** Some attempt changed more than bookkeeping. */
  changed: boolean;
  last: JudgedIteration;
}

export interface PendingRequest extends ApprovalRequest {
  iteration: number;
  commit: string;
  /** Its command may have started, so it must never be run again. */
  started: boolean;
}

export interface UsageLimit {
  message: string;
  until: number;
  /** Set while the provider names no time to come: when the first such refusal was. */
  guessingSince?: number;
  hits: number;
}

/** Everything known about a run: a fold over its events. */
export interface RunState {
  run: RunEvent<'run-started'>;
  session?: RunEvent<'session-started'>;
  /** Unset while a process is at work, after one died, and once a person has acted on it. */
  ending?: RunEvent<'ended'>;
  /** The last ending, whatever has happened since. */
  lastEnding?: RunEvent<'ended'>;
  closed?: RunEvent<'closed'>;
  /** A session has started and not ended. */
  active: boolean;
  waiting?: RunEvent<'waiting'>;
  lastEventAt: number;
  workedMs: number;
  cost: Cost;
  items: ItemCounts;
  tip: Revision;

  /** Those that count, by number. */
  iterations: Map<number, Iteration>;
  inFlight: Set<number>;
  oriented?: RunEvent<'oriented'>;
  /** Judged since the last orientation that an agent got to act on. */
  unreviewed: JudgedIteration[];
  /** By assignment key, while its items are open. */
  attempts: Map<string, Attempts>;

  foundChecks?: RunEvent<'checks-found'>;
  /** The latest results, and the commit that they hold for. */
  verification?: { commit: string; results: CheckResult[] };
  /** The commands that have passed on each tree. */
  passedOn: Map<string, Set<string>>;
  proof?: RunEvent<'proved'>;
  toldOfWeakening: boolean;

  closedItems: Map<string, ClosedItem>;
  everClosed: Set<string>;
  audited: Set<string>;
  taskClaimed: boolean;
  /** Reasons, by assignment key; '' is the task as a whole. */
  blocked: Map<string, string>;

  fingerprints: Set<string>;
  /** By lane, since an item last closed there. */
  steps: Map<string, Step[]>;

  failures: { message: string; fatal: boolean; at: number }[];
  usageLimits: Map<string, UsageLimit>;
  refusal?: { limit: CostLimit; value: number; at: number };

  notices: Notice[];
  /** All that a person has said, read or not. */
  guidance: RunEvent<'steered'>[];
  request?: PendingRequest;
  stopRequested: boolean;
  inboxIds: Set<string>;
}

export function initialState(run: RunEvent<'run-started'>): RunState {
  return {
    run,
    active: false,
    lastEventAt: run.at,
    workedMs: 0,
    cost: UNKNOWN_COST,
    items: { done: 0, total: 0 },
    tip: run.start,
    iterations: new Map(),
    inFlight: new Set(),
    unreviewed: [],
    attempts: new Map(),
    passedOn: new Map(),
    toldOfWeakening: false,
    closedItems: new Map(),
    everClosed: new Set(),
    audited: new Set(),
    taskClaimed: false,
    blocked: new Map(),
    fingerprints: new Set([run.start.fingerprint]),
    steps: new Map(),
    failures: [],
    usageLimits: new Map(),
    notices: [],
    guidance: [],
    stopRequested: false,
    inboxIds: new Set(),
  };
}

export function iterationOf(state: RunState, number: number): Iteration {
  const iteration = state.iterations.get(number);
  if (!iteration) throw new Error(`Iteration ${number} was never started.`);
  return iteration;
}

export function iterationsInFlight(state: RunState): Iteration[] {
  return [...state.inFlight].map((number) => iterationOf(state, number));
}

/** A number that was given back is used again. */
export function nextIterationNumber(state: RunState): number {
  let number = 1;
  while (state.iterations.has(number)) number += 1;
  return number;
}

export function workedMs(state: RunState, now: number): number {
  const working = state.active && !state.waiting;
  return state.workedMs + (working ? Math.max(0, now - state.lastEventAt) : 0);
}

export function changedCode({ started, checkpoint }: Iteration): boolean {
  return checkpoint !== undefined && checkpoint.result.fingerprint !== started.from.fingerprint;
}

export function runChangedCode(state: RunState): boolean {
  return state.tip.fingerprint !== state.run.start.fingerprint;
}

/** Items' own checks are left out: their failure has undone the claim already. */
export function failingChecks(state: RunState): CheckResult[] {
  return state.verification?.results.filter((result) => !result.passed && result.kind !== 'item') ?? [];
}

/** The task, and then the file of its items if that is another. */
export function taskFilesOf({ task, itemsFile }: { task: string; itemsFile?: string }): string[] {
  return itemsFile === undefined ? [task] : [task, itemsFile];
}

export function carriedBesidesTheTask(run: NewEvent<'run-started'>): string[] {
  return run.carried.filter((path) => !taskFilesOf(run).includes(path));
}

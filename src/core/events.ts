import type { Ending } from './outcome.ts';
import type { Cost, CostLimit, LedgerMark } from './ports/meter.ts';
import type { Limits } from './settings.ts';

export const JOURNAL_VERSION = 1;

export interface ItemRef {
  id: string;
  text: string;
}

export interface ItemCounts {
  done: number;
  total: number;
}

export interface Check {
  command: string;
  kind: 'check' | 'until' | 'item';
  /** The id of the item whose own check this is. */
  item?: string;
}

export interface CheckResult extends Check {
  passed: boolean;
  code: number;
  durationMs: number;
  /** The useful end of what a failing check printed. */
  output?: string;
  /** Equal for failures that differ only in volatile details. */
  signature?: string;
  /** It failed, and then passed on the same files. */
  flaky?: boolean;
  refusedHosts?: string[];
}

/** A commit that is, or may become, the tip of the run's branch. */
export interface Revision {
  commit: string;
  tree: string;
  /** Identifies the files, bookkeeping left out. */
  fingerprint: string;
}

export interface DiffStat {
  files: number;
  insertions: number;
  deletions: number;
}

export type Move = 'next-item' | 'continue' | 'repair' | 'change-approach' | 'redo' | 'audit' | 'follow-guidance';

export interface Assignment {
  /** The same each time that this work is assigned. */
  key: string;
  title: string;
  items: ItemRef[];
}

export interface Finding {
  kind: 'mismatch' | 'undone' | 'failing' | 'weakened' | 'warning' | 'observed' | 'person';
  text: string;
  output?: string;
}

export interface Orientation {
  move: Move;
  why: string;
  findings: Finding[];
  /** Unset when the work is the task as a whole. */
  assignment?: Assignment;
  /** It may run beside others, so its result joins the branch only if it fits. */
  parallel: boolean;
  /** Whose stall count it adds to: an assignment's key, or '' for the run's. */
  lane: string;
  /** Ids of the notices that it passes on. */
  notices: string[];
}

export type CutReason = 'iteration-time' | 'time' | 'idle' | 'repeats' | 'context' | 'cost' | 'stop' | 'crash';

export type AgentEnding =
  | { kind: 'exited' }
  | { kind: 'cut'; reason: CutReason; detail: string; refusal?: { limit: CostLimit; value: number } }
  | { kind: 'failed'; message: string; fatal: boolean }
  | { kind: 'usage-limit'; message: string; resetAt?: number };

export interface ApprovalRequest {
  why: string;
  argv: string[];
}

/** What the agent said, through `loop` and in its final message. None of it is believed. */
export interface Statements {
  done: boolean;
  summary: string;
  blocked?: string;
  request?: ApprovalRequest;
}

export interface ClosedItem extends ItemRef {
  /** `doubtful` is a claim that was unassigned, or had no change behind it. */
  basis: 'check' | 'claim' | 'doubtful';
}

export interface UndoneClaim extends ItemRef {
  why: string;
}

/** Something from a person that the next iteration must be told. */
export interface Notice {
  id: string;
  kind: 'guidance' | 'edit' | 'approval';
  text: string;
  output?: string;
}

/** What a process was started with, for people to read. */
export interface Header {
  agent: string;
  billing: string;
  subscription: boolean;
  metered: boolean;
  /** Set if the items are not in the task file. */
  itemsFile?: string;
  checks: string[];
  until?: string;
  limits: Limits;
  jobs: number;
  sandbox: string;
  warnings: string[];
}

/** As typed, under the names that commander gives them. */
export type RecordedFlags = Record<string, string | string[] | boolean | undefined>;

export interface EventPayloads {
  'run-started': {
    version: number;
    id: string;
    name: string;
    task: string;
    itemsFile?: string;
    branch: string;
    base: string;
    /** Null in a repository with no commit. */
    baseCommit: string | null;
    start: Revision;
    /** Uncommitted files that the start has. */
    carried: string[];
  };
  'session-started': {
    flags: RecordedFlags;
    /** A digest of the task, the checks and the agent. */
    inputs: string;
    /** `resume`, and not a bare `run`. */
    retry: boolean;
    /** Working time that the last process had put in after its last event, if it died. */
    lostMs: number;
    /** It came by way of a remote, so its flags are not this user's word. */
    elsewhere?: true;
    header: Header;
    items: ItemCounts;
  };
  'checks-found': { commands: string[]; atStart: boolean };
  /** The user's edits to the task, or their commits on the branch. */
  'taken-up': { tip: Revision; items: ItemCounts; notice: Notice; reopened?: ItemRef[] };
  steered: { notice: Notice };
  'stop-requested': { id: string };
  /** Checks run outside an iteration; the first of these is the baseline. */
  verified: { results: CheckResult[] };
  oriented: { iteration: number; orientation: Orientation };
  'iteration-started': {
    iteration: number;
    job: number;
    agent: string;
    from: Revision;
    mark: LedgerMark;
    /** Set when the run lives in a remote: what it is charged if its machine vanishes. */
    allowanceUsd?: number;
  };
  'agent-finished': {
    iteration: number;
    ending: AgentEnding;
    statements: Statements;
    cost: Cost;
    failedTools: { count: number; last?: { call: string; output: string } };
    refusedHosts: string[];
  };
  checkpointed: {
    iteration: number;
    /** The same as `from` if no file changed. */
    result: Revision;
    stat: DiffStat;
    claimed: ItemRef[];
    reopened: ItemRef[];
    added: ItemRef[];
    /** Protected files and parts of the task that were put back. */
    restored: string[];
    nestedRepositories: string[];
  };
  judged: {
    iteration: number;
    tip: Revision;
    /** The tree that the checks ran on. */
    checkedTree: string;
    results: CheckResult[];
    /** Checks that passed before this iteration and fail now. */
    broke: string[];
    closed: ClosedItem[];
    undone: UndoneClaim[];
    /** A parallel result that did not join the branch, and the ref that keeps it. */
    setAside?: { why: string; ref: string };
    /** It met a usage limit, changed nothing and spent nothing, so it does not count. */
    givenBack?: boolean;
    items: ItemCounts;
  };
  /** The last verification, on a clean copy. */
  proved: {
    tip: Revision;
    results: CheckResult[];
    /** Changed tests or check definitions, when the checks fail with them as they were at the start. */
    weakened?: { files: string[]; results: CheckResult[] };
    undone: UndoneClaim[];
    items: ItemCounts;
  };
  waiting: { until: number; why: string };
  'approval-started': { iteration: number };
  'approval-settled': { iteration: number; verdict: 'ran' | 'denied' | 'unknown'; code?: number; notice: Notice };
  ended: Ending;
  closed: { how: 'merged' | 'discarded' | 'replaced' | 'nothing-to-merge'; keptAs?: string };
}

export type EventType = keyof EventPayloads;
export type NewEvent<Type extends EventType = EventType> = { [T in Type]: { type: T } & EventPayloads[T] }[Type];
/** `at` is in milliseconds since the epoch. */
export type RunEvent<Type extends EventType = EventType> = NewEvent<Type> & { at: number };

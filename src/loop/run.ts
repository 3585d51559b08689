import type { Revision } from '../core/events.ts';
import type { Agent } from '../core/ports/agent.ts';
import type { Clock } from '../core/ports/clock.ts';
import type { Store } from '../core/ports/git.ts';
import type { Activity, Inbox, Journal, Records } from '../core/ports/journal.ts';
import type { Lease } from '../core/ports/lease.ts';
import type { Ledger, Meter } from '../core/ports/meter.ts';
import type { Task } from '../core/ports/tasks.ts';
import type { Settings } from '../core/settings.ts';
import type { Situation } from '../core/situation.ts';
import type { Interrupt } from './interrupt.ts';
import type { Stations } from './stations.ts';
import type { TaskBook } from './task-book.ts';

export interface LabelledAgent {
  label: string;
  agent: Agent;
}

/** The person's side of a run. */
export interface User {
  /** Their copy of a task file, if it differs from `known` and can be read. */
  editOf(path: string, known: Uint8Array | undefined): Promise<Task | undefined>;
  /** The branch with the commits that they have added to it, if they have. */
  commitsOn(tip: Revision): Promise<{ tip: Revision; acknowledge(): Promise<void> } | undefined>;
  show(activity: Activity): void;
}

/** All that the loop works with. */
export interface Run {
  settings: Settings;
  /** The chosen agent, then its fallbacks. */
  agents: LabelledAgent[];
  template: string;
  protectedPaths(): (path: string) => boolean;
  tasks: TaskBook;
  journal: Journal;
  records: Records;
  inbox: Inbox;
  store: Store;
  stations: Stations;
  meter: Meter;
  ledger: Ledger;
  lease?: Lease;
  user: User;
  interrupt: Interrupt;
  clock: Clock;
  /** Runs one at a time whatever moves the branch. */
  inTurn<Result>(step: () => Promise<Result>): Promise<Result>;
}

export function situationOf({ journal, settings, tasks, agents, ledger, interrupt, clock }: Run): Situation {
  const { daily_iterations, daily_usd, monthly_usd } = settings.limits;
  const spansRuns = (daily_iterations ?? daily_usd ?? monthly_usd) !== undefined;
  return {
    state: journal.state,
    settings,
    items: tasks.items,
    prose: tasks.isProse,
    agents: agents.map(({ label }) => label),
    usage: spansRuns ? ledger.usage() : undefined,
    interrupt: interrupt.level,
    now: clock.now(),
  };
}

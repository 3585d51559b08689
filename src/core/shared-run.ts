import type { AgentEnding, RecordedFlags, RunEvent } from './events.ts';
import type { InboxMessage } from './ports/journal.ts';
import type { Cost } from './ports/meter.ts';
import { iterationsInFlight, type RunState } from './state.ts';

export const SHARED_RUN_VERSION = 1;

/** Stands for the ledger mark of an iteration that ran on another machine. */
export const ELSEWHERE = 'elsewhere';

export interface LeaseTerms {
  id: string;
  host: string;
  renewedAt: number;
  until: number;
}

/** All that a remote holds of a run, besides its commits. */
export interface SharedRun {
  version: number;
  task: string;
  lease?: LeaseTerms;
  /** Guidance and stops that no runner has taken up yet. */
  inbox: InboxMessage[];
  /** Empty until a run has started. */
  events: RunEvent[];
  /** Notes and the user's copies of the task, in base64, by their path in the run's folder. */
  files: Record<string, string>;
}

/** The others are about one machine, such as which of its uncommitted files to carry in. */
const SHARED_FLAGS = /^(agent|agentCommand|model|check|until|max[A-Z]\w+|items|base|jobs)$/;
const WITHHELD = 'what it printed is on the machine where it ran';

/** An event without transcripts, output, or anything that holds on this machine alone. */
export function shareable(original: RunEvent): RunEvent {
  const event: RunEvent = JSON.parse(JSON.stringify(original, (key, value) => (key === 'output' ? undefined : value)));
  switch (event.type) {
    case 'session-started':
      return { ...event, elsewhere: true, flags: sharedFlags(event.flags), header: { ...event.header, warnings: [] } };
    case 'oriented': {
      const findings = event.orientation.findings.filter(({ kind }) => kind !== 'observed');
      return { ...event, orientation: { ...event.orientation, findings } };
    }
    case 'iteration-started':
      return { ...event, mark: ELSEWHERE };
    case 'agent-finished':
      return { ...event, ending: shareableEnding(event.ending), failedTools: { count: event.failedTools.count } };
    case 'ended':
      return event.outcome === 'agent-failed' ? { ...event, reason: `The agent failed; ${WITHHELD}.` } : event;
    default:
      return event;
  }
}

function sharedFlags(flags: RecordedFlags): RecordedFlags {
  return Object.fromEntries(Object.entries(flags).filter(([name]) => SHARED_FLAGS.test(name)));
}

function shareableEnding(ending: AgentEnding): AgentEnding {
  if (ending.kind === 'failed') return { ...ending, message: WITHHELD };
  const repeated = ending.kind === 'cut' && ending.reason === 'repeats';
  return repeated ? { ...ending, detail: 'it kept making the same tool call' } : ending;
}

/** How many events two copies of a journal start with in common. */
export function commonLength(ours: RunEvent[], theirs: RunEvent[]): number {
  const parting = theirs.findIndex(({ type, at }, index) => ours[index]?.type !== type || ours[index]?.at !== at);
  return parting < 0 ? theirs.length : parting;
}

/** What another machine needs to go on: the branch, and the results that are not on it. */
export function commitsOf(state: RunState): string[] {
  const iterations = [...iterationsInFlight(state), ...[...state.attempts.values()].map(({ last }) => last)];
  const theirs = iterations.flatMap(({ started, checkpoint }) => [started.from.commit, checkpoint?.result.commit]);
  const commits = [state.tip.commit, state.run.start.commit, state.request?.commit, ...theirs];
  return [...new Set(commits)].filter((commit) => commit !== undefined);
}

/** What an iteration is taken to have cost, once its machine will never say. */
export function vanishedCost({ allowanceUsd }: RunEvent<'iteration-started'>): Cost {
  return { usd: allowanceUsd ?? null, tokens: 0, calls: 1, estimated: true };
}

export function liveLease(shared: Pick<SharedRun, 'lease'> | undefined, now: number): LeaseTerms | undefined {
  return shared?.lease && shared.lease.until > now ? shared.lease : undefined;
}

import { addCosts, NO_COST } from '../core/cost.ts';
import { UsageError } from '../core/errors.ts';
import type { Cost } from '../core/ports/meter.ts';
import { ELSEWHERE, vanishedCost } from '../core/shared-run.ts';
import { commandFor } from '../core/situation.ts';
import { type Iteration, iterationsInFlight, type RunState } from '../core/state.ts';
import { type Status, statusOf } from '../core/status.ts';
import { FileInbox } from '../journal/inbox.ts';
import { type Replay, readJournal } from '../journal/read.ts';
import { systemClock } from '../system/clock.ts';
import type { Project, RunLocation } from './project.ts';
import { isRunHeld } from './remote/link.ts';

/** Where a run stands, for a process that does not hold it. It writes nothing. */
export async function readStatus(project: Project, run: RunLocation, state = readState(run)): Promise<Status> {
  const running = state.active && (await isRunHeld(project.catalogue.directoryOf(run.name)));
  const status = statusOf(state, { running, unfinishedCost: await unfinishedCost(project, state, running) });
  if (running || state.closed) return status;
  const { hasLanded } = await import('../git/landed.ts');
  if (await hasLanded(project.repository, state)) {
    return statusOf({ ...state, closed: { type: 'closed', how: 'merged', at: state.lastEventAt } }, { running });
  }
  if (state.request || !new FileInbox(run.directory).hasGuidance()) return status;
  const next = ['blocked', 'done'].includes(String(status.outcome)) ? commandFor(state, 'resume') : status.next;
  return { ...status, reason: `${status.reason} Your guidance waits for the next iteration.`, next };
}

export function readState(run: RunLocation): RunState {
  return readReplay(run).state;
}

export function readReplay({ name, directory }: RunLocation): Replay {
  const replay = readJournal(directory);
  if (!replay) throw new UsageError(`The run ${name} has not started.`, 'Start it with `loopctl run`.');
  return replay;
}

async function unfinishedCost({ catalogue }: Project, state: RunState, running: boolean): Promise<Cost | undefined> {
  const unfinished = iterationsInFlight(state).filter((iteration) => !iteration.finished);
  if (unfinished.length === 0) return undefined;
  const { openLedger } = await import('../meter/ledger.ts');
  const ledger = openLedger({ directory: catalogue.ledgerDirectory, run: state.run.id, clock: systemClock });
  const costOf = ({ number, started }: Iteration) =>
    started.mark === ELSEWHERE && !running ? vanishedCost(started) : ledger.costSince(number, started.mark);
  return unfinished.map(costOf).reduce(addCosts, NO_COST);
}

import { join } from 'node:path';
import { addCosts } from '../../core/cost.ts';
import { messageOf, UsageError } from '../../core/errors.ts';
import type { Ending } from '../../core/outcome.ts';
import type { Lease } from '../../core/ports/lease.ts';
import type { Ledger } from '../../core/ports/meter.ts';
import { commitsOf } from '../../core/shared-run.ts';
import { commandFor } from '../../core/situation.ts';
import { iterationsInFlight, type RunState } from '../../core/state.ts';
import { statusOf } from '../../core/status.ts';
import { oneLine, sentence } from '../../core/text.ts';
import { RunBranch } from '../../git/branch.ts';
import { Publisher } from '../../git/publisher.ts';
import type { GitStore } from '../../git/store.ts';
import type { FileJournal } from '../../journal/journal.ts';
import { runLoop } from '../../loop/loop.ts';
import { removeTree } from '../../system/hostile-files.ts';
import { keepAwake } from '../../system/keep-awake.ts';
import { keepMemorySmall } from '../../system/memory.ts';
import type { Display } from '../../view/display.ts';
import { closeIfOver, storeOf } from '../close.ts';
import { announce } from './announce.ts';
import type { Ended, RunRequest } from './attempt.ts';
import { begin, planBeginning } from './beginning.ts';
import { type Equipment, equip, findAgents } from './equipment.ts';
import type { Plan } from './plan.ts';
import { hearSignals } from './signals.ts';
import { wire } from './wiring.ts';

export interface Held {
  /** The run that is open under this name. With --fresh it is replaced. */
  open?: FileJournal;
  display: Display;
  lastHeartbeat: number;
  /** Set if the run lives in a remote. */
  lease?: Lease;
}

export interface Session extends Held {
  request: RunRequest;
  plan: Plan;
  equipment: Equipment;
  store: GitStore;
  journal: FileJournal;
  leftOut: string[];
}

/** One process's work on a run: the rest of the preflight, the loop, and the ending. */
export async function runSession(request: RunRequest, plan: Plan, held: Held): Promise<Ended> {
  keepMemorySmall();
  const continued = request.options.fresh ? undefined : held.open;
  const agents = await findAgents(request, plan);
  const { run, leftOut } = continued ? { run: continued.state.run, leftOut: [] } : await planBeginning(request, plan);
  const store = storeOf(request.project, run);
  let equipment: Equipment | undefined;
  let journal = continued;
  try {
    await store.prepare(plan.settings.workspace.copy);
    const spent = continued && ((ledger: Ledger) => spentSoFar(continued.state, ledger));
    equipment = await equip(request, plan, {
      agents,
      runId: run.id,
      objects: [join(store.gitDirectory, 'objects')],
      spent,
    });
    journal ??= await begin(request, plan, run, held);
    return await work({ ...held, request, plan, equipment, store, journal, leftOut });
  } catch (error) {
    const neverBegan = journal && !journal.state.lastEnding && journal.state.iterations.size === 0;
    const failedPreflight = neverBegan && error instanceof UsageError;
    if (failedPreflight) request.project.catalogue.erase(plan.name);
    if (failedPreflight || !journal) removeTree(store.directory);
    throw error;
  } finally {
    await equipment?.meter.close();
  }
}

function spentSoFar(state: RunState, ledger: Ledger) {
  const unfinished = iterationsInFlight(state).filter(({ finished }) => !finished);
  return unfinished.map(({ number, started }) => ledger.costSince(number, started.mark)).reduce(addCosts, state.cost);
}

async function work(session: Session): Promise<Ended> {
  const { request, plan, store, journal, display } = session;
  const { state } = journal;
  const before = { ending: state.ending, iterations: state.iterations.size };
  for (const commit of session.lease ? commitsOf(state) : [state.tip.commit]) await store.receive(commit);
  const run = await wire(session);
  const publisher = new Publisher(new RunBranch(request.project.repository, plan.name), store.gitDirectory);
  journal.onEvent((event) => {
    display.event(event, state);
    if (state.iterations.size > 0 && event.type !== 'closed') publisher.soon(state.tip.commit);
  });

  const letGo = [hearSignals(run.interrupt, display), keepAwake()];
  try {
    await announce(session, run);
    // The user's commits on the branch are compared with all of the run's.
    if (state.iterations.size > 0) await publisher.now(state.tip.commit);
    const ending = await runLoop(run);
    await publisher.now(state.tip.commit);
    journal.record({ type: 'ended', ...ending, ...(state.stopRequested && { stopped: true }) });
  } catch (error) {
    await recordFailure(journal, publisher, error);
    throw error;
  } finally {
    await run.stations.close();
    for (const release of letGo) release();
  }
  const status = statusOf(state, { running: false });
  await closeIfOver(request.project, journal, { onlyIfUnchanged: true });
  const repeated = before.ending?.outcome === status.outcome && before.iterations === state.iterations.size;
  return { status, repeated: repeated && !request.options.retry, settings: plan.settings };
}

async function recordFailure(journal: FileJournal, publisher: Publisher, error: unknown): Promise<void> {
  const { state } = journal;
  if (state.iterations.size === 0 && !state.lastEnding) return;
  const reason = sentence(`loopctl could not go on: ${oneLine(messageOf(error), 400)}`);
  const ending: Ending = { outcome: 'interrupted', reason, next: commandFor(state, 'run') };
  try {
    await publisher.now(state.tip.commit);
    journal.record({ type: 'ended', ...ending });
  } catch {
    // What failed may be the disk, and the first error is the one to show.
  }
}

import { join } from 'node:path';
import type { EventPayloads } from '../core/events.ts';
import { iterationsInFlight, type RunState } from '../core/state.ts';
import { RunBranch } from '../git/branch.ts';
import { hasLanded } from '../git/landed.ts';
import { GitStore, type StoredRun } from '../git/store.ts';
import { GitWorkspace } from '../git/workspace.ts';
import { FileJournal } from '../journal/journal.ts';
import { readJournal } from '../journal/read.ts';
import { lockRun } from '../journal/run-lock.ts';
import { workspaceName } from '../loop/stations.ts';
import { systemClock } from '../system/clock.ts';
import { removeInBackground } from '../system/trash.ts';
import type { Project } from './project.ts';

type Closing = EventPayloads['closed']['how'];

export function storeOf(project: Project, run: StoredRun): GitStore {
  return new GitStore(project.repository, run, project.workspacesOf(run));
}

/** Under the run's lock. All its work is put on a ref before its workspaces go. Returns lines that say where. */
export async function closeRun(project: Project, journal: FileJournal, how: Closing): Promise<string[]> {
  const { state } = journal;
  const { name, id } = state.run;
  const store = storeOf(project, state.run);
  const branch = new RunBranch(project.repository, name);
  const isPutAside = how === 'discarded' || how === 'replaced';
  const lines: string[] = [];
  if (!state.closed) {
    if (isPutAside) await branch.refuseIfCheckedOut(state.run.base);
    await branch.publish(state.tip.commit, store.gitDirectory);
    for (const ref of await keepUnfinishedWork(store, state)) lines.push(`Unfinished work is kept at ${ref}.`);
    const aside = `${branch.name}--${id}`;
    if (isPutAside) lines.push(`The old run's work is kept on the branch ${aside}.`);
    const hidden = how === 'merged' || (await branch.tip()) !== state.run.start.commit;
    const keptAs = isPutAside ? `refs/heads/${aside}` : hidden ? `refs/loopctl/${name}/${id}/closed` : undefined;
    journal.record({ type: 'closed', how, keptAs });
  }
  await branch.retire(state.closed?.keptAs);
  removeInBackground(store.directory, join(project.stateRoot, 'trash'));
  journal.close();
  project.catalogue.archive(name, id);
  return lines;
}

/** Under the run's lock. Closes a run whose changes are in its base, or that ended done with none. */
export async function closeIfOver(project: Project, journal: FileJournal, { onlyIfUnchanged = false } = {}) {
  const { state } = journal;
  const hadNothingToDo = state.ending?.outcome === 'done' && state.tip.tree === state.run.start.tree && !state.request;
  let how = state.closed?.how ?? (hadNothingToDo ? 'nothing-to-merge' : undefined);
  if (!how && !onlyIfUnchanged && (await hasLanded(project.repository, state))) how = 'merged';
  if (how) await closeRun(project, journal, how);
  return how !== undefined;
}

/** Frees the workspaces of the runs that were merged without loopctl. */
export async function closeLandedRuns(project: Project, names = project.catalogue.names()): Promise<void> {
  for (const name of names.filter((each) => project.catalogue.hasOpenRun(each))) {
    const directory = project.catalogue.directoryOf(name);
    const state = readableState(directory);
    const lock = state && (await hasLanded(project.repository, state)) && (await lockRun(directory));
    if (!lock) continue;
    try {
      const journal = FileJournal.open(directory, systemClock);
      if (journal && !(await closeIfOver(project, journal))) journal.close();
    } finally {
      lock.release();
    }
  }
}

// One run's damaged journal must not hold up the others.
function readableState(directory: string): RunState | undefined {
  try {
    return readJournal(directory)?.state;
  } catch {
    return undefined;
  }
}

async function keepUnfinishedWork(store: GitStore, state: RunState): Promise<string[]> {
  const refs: string[] = [];
  for (const { number, started, checkpoint } of store.exists() ? iterationsInFlight(state) : []) {
    const workspace = new GitWorkspace(store, workspaceName(started.job));
    if (!checkpoint && !workspace.exists()) continue;
    const options = { message: `What iteration ${number} left\n`, isProtected: () => false };
    const { result } = checkpoint ?? (await workspace.snapshot(started.from, options));
    const isOnTheBranch = result.commit === started.from.commit || result.commit === state.tip.commit;
    if (!isOnTheBranch) refs.push(await store.keep(`iteration-${number}`, result.commit));
  }
  return refs;
}

import { refOf } from '../core/assign.ts';
import { finalChecks } from '../core/done.ts';
import type { Check, CheckResult, EventPayloads } from '../core/events.ts';
import { ownCheckFails } from '../core/judge.ts';
import { isManifest, originalsOf } from '../core/originals.ts';
import type { FileChange } from '../core/ports/git.ts';
import { type Checking, runChecks } from './checks.ts';
import { reopen } from './reopen.ts';
import { type Run, situationOf } from './run.ts';
import { setUp } from './stations.ts';

/** The last verification: on a clean copy, and against the tests as they were at the start. */
export async function prove(run: Run): Promise<void> {
  const { state } = run.journal;
  const checks = finalChecks(situationOf(run));
  const changes = await run.store.changes(state.run.start.commit, state.tip.commit);
  const station = run.stations.of('proof');
  const checking = { station, revision: state.tip, iteration: state.iterations.size, afresh: true };
  try {
    const lastUsed = run.stations.of(state.iterations.get(state.iterations.size)?.started.job ?? 0).workspace;
    const hasOwnDependencies = changes.some(({ path }) => isManifest(path)) && lastUsed.exists();
    await setUp(run, station, state.tip, hasOwnDependencies ? lastUsed : undefined);
    const results = await runChecks(run, checks, checking);
    const weakened = results && allPass(results) ? await findWeakening(run, checks, changes, checking) : undefined;
    if (!results || run.interrupt.now.aborted) return;

    const undone = run.tasks.items.flatMap((item) => {
      const failed = results.find((result) => result.item === item.id && !result.passed);
      return failed ? [{ ...refOf(item), why: ownCheckFails(failed) }] : [];
    });
    const { tip, task } = await reopen(run, state.tip, undone);
    run.tasks.current = task;
    run.journal.record({ type: 'proved', tip, results, weakened, undone, items: run.tasks.counts });
  } finally {
    station.workspace.remove();
  }
}

async function findWeakening(
  run: Run,
  allChecks: Check[],
  changes: FileChange[],
  checking: Checking,
): Promise<EventPayloads['proved']['weakened']> {
  const { store, settings } = run;
  const { tip, run: started } = run.journal.state;
  const readerAt = (commit: string) => async (path: string) => {
    const bytes = await store.readFile(commit, path);
    return bytes && new TextDecoder().decode(bytes);
  };
  const startCommit = started.start.commit;
  const startFiles = new Set(await store.listFiles(startCommit));
  const { checks, edits, withoutNewTests } = await originalsOf(
    { startCommit, startFiles, changes, readAtStart: readerAt(startCommit), readAtTip: readerAt(tip.commit) },
    allChecks,
    settings.may_change,
  );
  if (edits.length === 0) return undefined;

  let results: CheckResult[] | undefined;
  for (const attempt of withoutNewTests.length > 0 ? [edits, [...edits, ...withoutNewTests]] : [edits]) {
    const revision = await store.edit(tip, attempt, 'The tests as they were at the start\n');
    results = await runChecks(run, checks, { ...checking, revision });
    if (!results || allPass(results)) return undefined;
  }
  return results && { files: edits.map(({ path }) => path), results };
}

function allPass(results: CheckResult[]): boolean {
  return results.every((result) => result.passed);
}

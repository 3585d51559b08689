import type { Check, EventPayloads, Revision, RunEvent } from '../core/events.ts';
import { grownItems } from '../core/grown-items.ts';
import { isGivenBack, judgeClaims } from '../core/judge.ts';
import type { FileChange } from '../core/ports/git.ts';
import { itemChecks, taskChecks } from '../core/situation.ts';
import type { Iteration } from '../core/state.ts';
import { listOf, oneLine } from '../core/text.ts';
import { mayBringChecks } from '../core/usual-checks.ts';
import { findChecks, runChecks } from './checks.ts';
import { reopen } from './reopen.ts';
import type { Run } from './run.ts';

type Verdict = Partial<EventPayloads['judged']>;

/** Runs the checks on an iteration's result, and keeps what they support. `changes` are unknown after a crash. */
export async function judge(run: Run, iteration: Iteration, changes?: FileChange[]): Promise<void> {
  const { number, orientation, started, checkpoint } = iteration;
  const { state } = run.journal;
  if (!checkpoint) throw new Error(`Iteration ${number} has no checkpoint.`);
  if (isGivenBack(iteration)) {
    record(run, iteration, { givenBack: true });
    return run.ledger.giveBackIteration(number);
  }

  const candidate = orientation.parallel ? await join(run, started.from, checkpoint.result) : checkpoint.result;
  if ('conflicts' in candidate) return setAside(run, checkpoint, `it conflicts in ${listOf(candidate.conflicts)}`);
  if (changes?.some(({ path }) => mayBringChecks(path)) ?? true) await adoptUsualChecks(run, candidate);

  const checks = [...taskChecks({ state, settings: run.settings }), ...(await claimChecks(run, candidate, checkpoint))];
  const station = run.stations.of(started.job);
  const results = await runChecks(run, checks, { station, revision: candidate, iteration: number });
  if (!results) {
    // The next process judges it. Until then, a result that is not on the branch needs a ref of its own.
    if (orientation.parallel) await run.store.keep(`iteration-${number}`, checkpoint.result.commit);
    return;
  }

  // Beside other jobs, the user's edits are taken up while this one works.
  const grown = orientation.parallel ? grownItems(await run.tasks.at(started.from), run.tasks.user.items) : undefined;
  const judgement = judgeClaims(state, iteration, results, grown);
  const { broke, undone } = judgement;
  if (orientation.parallel && broke[0]) {
    return setAside(run, checkpoint, `it breaks \`${oneLine(broke[0])}\``, {
      results,
      broke,
      checkedTree: candidate.tree,
    });
  }
  const { tip, task } = await reopen(run, candidate, undone);
  run.tasks.current = task;
  record(run, iteration, { tip, checkedTree: candidate.tree, results, ...judgement });
}

async function join({ journal, tasks, store }: Run, from: Revision, result: Revision) {
  const { tip } = journal.state;
  if (result.commit === from.commit) return tip;
  if (tip.commit === from.commit) return result;
  const task = tasks.formats.carryOver(await tasks.at(from), await tasks.at(result), tasks.current);
  const joined = await store.join(tip, result, [{ path: task.path, bytes: task.bytes }]);
  if ('commit' in joined) tasks.remember(joined.commit, task);
  return joined;
}

async function adoptUsualChecks({ settings, journal, store }: Run, { commit }: Revision): Promise<void> {
  if (settings.checks || journal.state.foundChecks) return;
  const commands = await findChecks(store, commit);
  if (commands.length > 0) journal.record({ type: 'checks-found', commands, atStart: false });
}

/** Read with the claims still open, since a parent's check falls to whichever item closes it. */
async function claimChecks(
  { tasks }: Run,
  candidate: Revision,
  { claimed }: RunEvent<'checkpointed'>,
): Promise<Check[]> {
  if (!tasks.user.items.items.some((item) => item.checks.length > 0)) return [];
  const ids = new Set(claimed.map((item) => item.id));
  const unclaimed = tasks.formats.mark(await tasks.at(candidate), [...ids], false);
  return itemChecks(tasks.itemsOf(unclaimed).filter((item) => ids.has(item.id)));
}

async function setAside(run: Run, checkpoint: RunEvent<'checkpointed'>, why: string, verdict: Verdict = {}) {
  const ref = await run.store.keep(`iteration-${checkpoint.iteration}`, checkpoint.result.commit);
  record(run, { number: checkpoint.iteration }, { ...verdict, setAside: { why, ref } });
}

function record({ journal, tasks }: Run, { number }: { number: number }, verdict: Verdict): void {
  const { tip } = journal.state;
  const nothing = { tip, checkedTree: tip.tree, results: [], broke: [], closed: [], undone: [] };
  journal.record({ type: 'judged', iteration: number, items: tasks.counts, ...nothing, ...verdict });
}

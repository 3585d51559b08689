import { refOf } from '../core/assign.ts';
import { checkpointMessage } from '../core/commit-message.ts';
import type { FileChange, Workspace } from '../core/ports/git.ts';
import type { TaskReview } from '../core/ports/tasks.ts';
import type { Iteration } from '../core/state.ts';
import type { Run } from './run.ts';
import { bringTo } from './stations.ts';

/** One more than a task file may have, so that a larger one is seen to be. */
const TASK_BYTES = 5 * 1024 * 1024 + 1;

/** Commits what the agent left, with the task file put right. */
export async function checkpoint(run: Run, iteration: Iteration): Promise<FileChange[]> {
  const { number, orientation, started, finished } = iteration;
  if (!finished) throw new Error(`Iteration ${number} has not finished.`);
  const station = run.stations.of(started.job);
  const { workspace } = station;
  // Its files stayed on the machine where it ran.
  if (!workspace.exists()) await bringTo(run, station, started.from);

  const review = await settleTaskFile(run, iteration, workspace);
  const message = checkpointMessage(iteration, finished, workspace.agentCommits());
  const snapshot = await workspace.snapshot(started.from, { message, isProtected: run.protectedPaths() });
  const refs = (ids: string[]) => {
    const wanted = new Set(ids);
    return review.task.items.filter((item) => wanted.has(item.id)).map(refOf);
  };
  run.tasks.remember(snapshot.result.commit, review.task);
  if (!orientation.parallel) run.tasks.current = review.task;
  run.journal.record({
    type: 'checkpointed',
    iteration: number,
    result: snapshot.result,
    stat: snapshot.stat,
    claimed: refs(review.claimed),
    reopened: refs(review.reopened),
    added: refs(review.added),
    restored: [...snapshot.restored, ...review.restored],
    nestedRepositories: snapshot.nestedRepositories,
  });
  return snapshot.changes;
}

/** Writes the task file back with the agent's claims and additions, and nothing else of its doing. */
async function settleTaskFile({ tasks }: Run, iteration: Iteration, workspace: Workspace): Promise<TaskReview> {
  const { orientation, started, finished } = iteration;
  const { formats } = tasks;
  const assigned = orientation.move === 'audit' ? [] : (orientation.assignment?.items.map((item) => item.id) ?? []);
  const edited = workspace.read('tree', tasks.path, TASK_BYTES);
  const review = formats.review(await tasks.at(started.from), edited, assigned);
  const claimed = [...new Set([...review.claimed, ...(finished?.statements.done ? assigned : [])])];
  const task = formats.mark(formats.mark(review.task, claimed, true), review.reopened, false);
  if (!edited?.equals(task.bytes)) workspace.write('tree', tasks.path, task.bytes);
  return { ...review, task, claimed };
}

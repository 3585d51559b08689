import type { Revision, UndoneClaim } from '../core/events.ts';
import type { Task } from '../core/ports/tasks.ts';
import { count, oneLine, quoted } from '../core/text.ts';
import type { Run } from './run.ts';

const MOST_NAMED = 20;

/** A commit on `parent` that unticks the claims which the checks did not support. */
export async function reopen(
  { tasks, store }: Run,
  parent: Revision,
  undone: UndoneClaim[],
): Promise<{ tip: Revision; task: Task }> {
  const before = await tasks.at(parent);
  if (undone.length === 0) return { tip: parent, task: before };
  const ids = undone.map((item) => item.id);
  const task = tasks.formats.mark(before, ids, false);
  const reasons = undone.slice(0, MOST_NAMED).map((item) => `  ${quoted(item.text)}: ${oneLine(item.why)}`);
  const message = `Reopen ${count(undone.length, 'item')}\n\n${reasons.join('\n')}\n`;
  const tip = await store.edit(parent, [{ path: task.path, bytes: task.bytes }], message);
  tasks.remember(tip.commit, task);
  return { tip, task };
}

import { UsageError } from '../../core/errors.ts';
import type { Task } from '../../core/ports/tasks.ts';
import type { RunState } from '../../core/state.ts';
import type { FileRecords } from '../../journal/records.ts';
import type { UserTask } from '../../loop/task-book.ts';
import { taskFormats } from '../../tasks/formats.ts';
import { isPrompt, itemFileNames } from '../../tasks/item-files.ts';
import type { UserFiles } from './user-files.ts';

interface Sources {
  files: UserFiles;
  /** `--items`. */
  asked?: string;
  /** Set for a run that goes on. */
  continued?: { state: RunState; records: FileRecords };
}

/** The task, and the file that it takes its items from. */
export async function readUserTask(path: string, { files, asked, continued }: Sources): Promise<UserTask> {
  const read = async (file: string, allowEmpty: boolean) => {
    const bytes = (await files.read(file)) ?? continued?.records.readUserCopy(file);
    if (bytes) return taskFormats.read(file, bytes, { allowEmpty });
    throw new UsageError(`There is no file ${file}.`, 'Check the path, or run `loopctl init` for a starter task.');
  };
  const task = await read(path, false);
  const chosen = continued ? (continued.state.run.itemsFile ?? path) : asked;
  if (chosen !== undefined) return { task, items: chosen === path ? task : await read(chosen, true) };
  if (!isPrompt(task)) return { task, items: task };

  const plan = await planNamedBy(task, files);
  if (!plan) return { task, items: planToBeWritten(task) ?? task };
  const items = await read(plan, true);
  return { task, items: isPlainList(items) ? task : items };
}

/** An agent works through such a plan by deleting bullets, which it could not do in a file of items. */
function isPlainList({ items, brief }: Task): boolean {
  return items.length === 0 && /^\s*([-*+]|\d+[.)]) \S/m.test(brief);
}

export async function planNamedBy(task: Task, files: UserFiles): Promise<string | undefined> {
  for (const candidate of itemFileNames(task)) if (await files.read(candidate)) return candidate;
  return undefined;
}

/** It starts empty, where an agent would write it: at that path from the root. */
function planToBeWritten(task: Task): Task | undefined {
  const path = itemFileNames(task, { fromRootOnly: true }).find((name) => /\.md$/i.test(name));
  if (path === undefined || task.items.length > 0) return undefined;
  return taskFormats.read(path, new Uint8Array(), { allowEmpty: true });
}

import type { TaskFormats } from '../core/ports/tasks.ts';
import { carryOver } from './carry-over.ts';
import { isLeaf } from './outline.ts';
import { review } from './review.ts';
import { readSheet, sheetOf, withMarks } from './sheet.ts';
import { problemAt } from './text.ts';

export const taskFormats: TaskFormats = {
  read(path, bytes, { allowEmpty = false } = {}) {
    const { task } = readSheet(path, bytes);
    const isEmpty = task.items.length === 0 && (task.format !== 'prose' || task.brief === '');
    if (isEmpty && !allowEmpty) {
      throw problemAt({ path }, 'The task is empty.', 'Describe the work in it, or add at least one item.');
    }
    return task;
  },

  mark(task, ids, done) {
    const sheet = sheetOf(task);
    const wanted = new Set(ids);
    const leaves = sheet.outline.entries.filter((entry) => isLeaf(entry) && wanted.has(entry.id));
    return withMarks(sheet, new Map(leaves.map((leaf) => [leaf, done]))).task;
  },

  review,
  carryOver,
};

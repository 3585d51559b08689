import type { Task } from '../core/ports/tasks.ts';
import { itemsOf } from './items.ts';
import { type Plan, planOf } from './order.ts';
import { type Entry, isRequired, lineageOf, type Outline } from './outline.ts';
import { parse } from './parse.ts';
import { applyEdits, type Edit, encodeLike } from './text.ts';

/** A task as it was parsed, with the marks made since. Keeping the two apart lets a tick go without a parse. */
export interface Sheet {
  task: Task;
  outline: Outline;
  plan: Plan;
  done: ReadonlySet<Entry>;
}

const sheets = new WeakMap<Task, Sheet>();

export function readSheet(path: string, bytes: Uint8Array): Sheet {
  const outline = parse(path, bytes);
  const done = new Set(outline.entries.filter((entry) => entry.mark.status === 'done'));
  return assemble(outline, planOf(outline), done, bytes);
}

export function sheetOf(task: Task): Sheet {
  return sheets.get(task) ?? readSheet(task.path, task.bytes);
}

/** Sets the marks of some leaves, and of the parents above them. */
export function withMarks(sheet: Sheet, marks: ReadonlyMap<Entry, boolean>): Sheet {
  const { outline, task } = sheet;
  const done = new Set(sheet.done);
  const above = new Set([...marks.keys()].flatMap(lineageOf));
  for (const entry of outline.entries.filter((candidate) => above.has(candidate)).reverse()) {
    if (marks.get(entry) ?? followsChildren(entry, done)) done.add(entry);
    else done.delete(entry);
  }
  const changed = [...above].filter((entry) => done.has(entry) !== sheet.done.has(entry));
  if (changed.length === 0) return sheet;

  const edits = outline.entries
    .filter((entry) => done.has(entry) !== (entry.mark.status === 'done'))
    .map((entry) => ({ ...entry.mark, text: spellingOf({ outline, done }, entry) }));
  // Overwriting "blocked" or "cancelled" changes more than whether an entry is done.
  if (!changed.every(hasPlainMark)) return withEdits(sheet, edits);
  return assemble(outline, sheet.plan, done, encodeLike(task.bytes, applyEdits(outline.source.text, edits)));
}

/** Applies edits to the text as it was parsed, and reads the result. */
export function withEdits({ task, outline }: Sheet, edits: Edit[]): Sheet {
  return readSheet(task.path, encodeLike(task.bytes, applyEdits(outline.source.text, edits)));
}

/** An entry's mark as the file now has it. */
export function spellingOf({ outline, done }: Pick<Sheet, 'outline' | 'done'>, entry: Entry): string {
  const { mark } = entry;
  if (done.has(entry) === (mark.status === 'done')) return outline.source.text.slice(mark.start, mark.end);
  return done.has(entry) ? mark.done : mark.open;
}

export function hasPlainMark({ mark }: Entry): boolean {
  return mark.status === 'open' || mark.status === 'done';
}

function followsChildren(parent: Entry, done: ReadonlySet<Entry>): boolean {
  if (parent.mark.status === 'dropped') return false;
  const required = parent.children.filter(isRequired);
  return (required.length > 0 ? required : parent.children).every((child) => done.has(child));
}

function assemble(outline: Outline, plan: Plan, done: ReadonlySet<Entry>, bytes: Uint8Array): Sheet {
  const { format, brief, checks, frontMatter, source } = outline;
  const task = { path: source.path, bytes, format, items: itemsOf(plan, done), brief, checks, frontMatter };
  const sheet = { task, outline, plan, done };
  sheets.set(task, sheet);
  return sheet;
}

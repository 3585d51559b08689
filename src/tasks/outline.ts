import type { Task } from '../core/ports/tasks.ts';
import type { Edit, Source, Span } from './text.ts';

/** What a format makes of a file. Marking, reviewing and carrying over work on this alone. */
export interface Outline extends Pick<Task, 'format' | 'brief' | 'checks' | 'frontMatter'> {
  source: Source;
  /** Parents and leaves, in the file's order. */
  entries: Entry[];
  /** What the file says outside its entries, in pieces that an agent may add to but not remove. */
  wording: string[];
  /** The edits that copy entries of another version of the file into this one, without their checks. */
  insert(additions: Addition[]): Edit[];
}

/** A checkbox, story or task. Its leaves become items. */
export interface Entry {
  /** Set once the whole file is read. */
  id: string;
  /** What the file calls it, and other entries name it by: T012, US-001, 3.2. */
  label?: string;
  /** Tells it from its siblings. An entry with another title is another entry. */
  title: string;
  text: string;
  /** The headings above it. */
  context: string[];
  details: string;
  wording: string[];
  mark: Mark;
  /** Holds for its children too. */
  optional: boolean;
  /** The labels of the entries that it and its children wait for. */
  needs: string[];
  checks: string[];
  /** Lower goes first; unset goes last. */
  priority?: number;
  stage?: number;
  parallelGroup?: string;
  /** Its children keep their order even when it runs beside other entries. */
  childrenInOrder?: boolean;
  section?: string;
  parent?: Entry;
  children: Entry[];
}

export type Status = 'open' | 'done' | 'blocked' | 'dropped';

/** Where the file says whether an entry is done. Empty if it does not say yet. */
export interface Mark extends Span {
  status: Status;
  /** What to write there for each answer. */
  done: string;
  open: string;
}

/** An entry of another version, with its children, and the entries of this version that it goes under and after. */
export interface Addition {
  entry: Entry;
  parent?: Entry;
  after?: Entry;
}

export function isLeaf(entry: Entry): boolean {
  return entry.children.length === 0;
}

export function rootsOf(outline: Outline): Entry[] {
  return outline.entries.filter((entry) => !entry.parent);
}

export function leavesOf(entry: Entry): Entry[] {
  return isLeaf(entry) ? [entry] : entry.children.flatMap(leavesOf);
}

/** The entry and its ancestors, outermost first. */
export function lineageOf(entry: Entry): Entry[] {
  const lineage = [];
  for (let next: Entry | undefined = entry; next; next = next.parent) lineage.push(next);
  return lineage.reverse();
}

export function isRequired(entry: Entry): boolean {
  return !entry.optional && entry.mark.status !== 'dropped' && (!entry.parent || isRequired(entry.parent));
}

export function groupBy<T, Key>(values: Iterable<T>, keyOf: (value: T) => Key): Map<Key, T[]> {
  const groups = new Map<Key, T[]>();
  for (const value of values) {
    const key = keyOf(value);
    const group = groups.get(key);
    if (group) group.push(value);
    else groups.set(key, [value]);
  }
  return groups;
}

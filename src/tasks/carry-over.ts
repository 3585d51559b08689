import type { Task } from '../core/ports/tasks.ts';
import { withAdditions } from './additions.ts';
import { type Entry, isLeaf, type Outline } from './outline.ts';
import { invert, pairEntries } from './pairing.ts';
import { sheetOf, withMarks } from './sheet.ts';
import { sameBytes } from './text.ts';

export function carryOver(ancestor: Task, changed: Task, onto: Task): Task {
  if (sameBytes(ancestor.bytes, changed.bytes)) return onto;
  if (sameBytes(ancestor.bytes, onto.bytes)) return changed;

  const [old, ours, theirs] = [sheetOf(ancestor), sheetOf(changed), sheetOf(onto)];
  const origins = invert(pairEntries(old.outline, ours.outline));
  const isNew = (entry: Entry) => !origins.has(entry);
  const placesIn = (outline: Outline) => pairEntries(ours.outline, outline);
  const joined = withAdditions(theirs, ours.outline, isNew, placesIn) ?? theirs;

  const marks = new Map<Entry, boolean>();
  for (const [entry, place] of placesIn(joined.outline)) {
    if (!isLeaf(place) || place.mark.status === 'dropped') continue;
    const origin = origins.get(entry);
    const done = ours.done.has(entry);
    if (!origin) marks.set(place, done || joined.done.has(place));
    else if (done !== old.done.has(origin)) marks.set(place, done);
  }
  return withMarks(joined, marks).task;
}

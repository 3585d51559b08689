import type { Task, TaskReview } from '../core/ports/tasks.ts';
import { withAdditions } from './additions.ts';
import { isClosedByNewSteps, lossesOf } from './losses.ts';
import { type Entry, isLeaf, lineageOf, type Outline } from './outline.ts';
import { invert, type Pairs, pairEntries, singlesAmong } from './pairing.ts';
import { pairDespiteRewording } from './rewording.ts';
import { hasPlainMark, readSheet, type Sheet, sheetOf, spellingOf, withEdits, withMarks } from './sheet.ts';
import { resultOrRefusal, sameBytes, unlessRefused } from './text.ts';

export function review(before: Task, edited: Uint8Array | undefined, assigned: string[]): TaskReview {
  const untouched = { task: before, claimed: [], reopened: [], added: [], restored: [] };
  if (!edited) return { ...untouched, restored: ['the task file, which was deleted'] };
  if (sameBytes(before.bytes, edited)) return untouched;

  const old = sheetOf(before);
  const flipped = flippedLeaves(old, edited);
  if (flipped) {
    const idsWhere = (wasDone: boolean) => flipped.filter((leaf) => old.done.has(leaf) === wasDone).map(idOf);
    return { ...untouched, claimed: idsWhere(false), reopened: idsWhere(true) };
  }
  const next = resultOrRefusal(() => readSheet(before.path, edited));
  if (next instanceof Error) {
    return { ...untouched, restored: [`the task file, which could no longer be read (${next.message})`] };
  }
  return reviewEdits(old, next, new Set(assigned));
}

/** The leaves whose marks were flipped, if the file differs in nothing but marks. */
function flippedLeaves(old: Sheet, edited: Uint8Array): Entry[] | undefined {
  const original = old.outline.source.text;
  const text = new TextDecoder().decode(edited);
  const flipped: Entry[] = [];
  let [parsedAt, editedAt] = [0, 0];
  const skip = (piece: string) => {
    const isThere = text.startsWith(piece, editedAt);
    if (isThere) editedAt += piece.length;
    return isThere;
  };
  for (const entry of old.outline.entries.toSorted((one, other) => one.mark.start - other.mark.start)) {
    const { mark } = entry;
    if (!skip(original.slice(parsedAt, mark.start))) return undefined;
    if (hasPlainMark(entry) && skip(old.done.has(entry) ? mark.open : mark.done)) flipped.push(entry);
    else if (!skip(spellingOf(old, entry))) return undefined;
    parsedAt = mark.end;
  }
  return text.slice(editedAt) === original.slice(parsedAt) ? flipped.filter(isLeaf) : undefined;
}

function reviewEdits(old: Sheet, next: Sheet, assigned: ReadonlySet<string>): TaskReview {
  const pairs = pairDespiteRewording(old.outline, next.outline, assigned);
  const restored = lossesOf(old.outline, next.outline, pairs);
  const kept = restored.length === 0 ? withOldMarks(old, next, pairs) : rebuild(old, next, assigned);
  const result = kept ?? old;

  const origins = invert(pairEntries(old.outline, result.outline));
  const agents = pairEntries(result.outline, next.outline);
  const leaves = result.outline.entries.filter(isLeaf);
  const added = leaves.filter((leaf) => !origins.has(leaf));
  const isClaimed = (entry: Entry) => {
    const origin = origins.get(entry);
    const twin = origin ? pairs.get(origin) : agents.get(entry);
    if (origin && old.done.has(origin)) return false;
    return twin ? next.done.has(twin) : origin !== undefined && assigned.has(origin.id);
  };
  // An item that was split up and ticked is claimed through its new parts.
  const wasLeaf = (entry: Entry) => origins.get(entry)?.children.length === 0;
  const isReopened = (leaf: Entry) => {
    const origin = origins.get(leaf);
    return origin !== undefined && old.done.has(origin) && pairs.get(origin)?.mark.status === 'open';
  };
  return {
    task: withMarks(result, new Map(added.map((leaf) => [leaf, false]))).task,
    claimed: leaves.filter((leaf) => isClaimed(leaf) || lineageOf(leaf).filter(wasLeaf).some(isClaimed)).map(idOf),
    reopened: leaves.filter(isReopened).map(idOf),
    added: added.map(idOf),
    restored,
  };
}

/** The agent's text, with each mark spelt as it was. */
function withOldMarks(old: Sheet, next: Sheet, pairs: Pairs): Sheet | undefined {
  const edits = [...pairs].flatMap(([entry, twin]) => {
    const isComparable = entry.mark.done === twin.mark.done;
    if (isComparable && spellingOf(old, entry) === spellingOf(next, twin)) return [];
    if (isComparable) return { ...twin.mark, text: spellingOf(old, entry) };
    if (old.done.has(entry) === next.done.has(twin)) return [];
    return { ...twin.mark, text: old.done.has(entry) ? twin.mark.done : twin.mark.open };
  });
  return edits.length === 0 ? next : unlessRefused(() => withEdits(next, edits));
}

/** The old text with the agent's new items, unless even those would weaken it. */
function rebuild(old: Sheet, next: Sheet, assigned: ReadonlySet<string>): Sheet | undefined {
  const pairsFrom = (outline: Outline) => pairDespiteRewording(outline, next.outline, assigned);
  const twins = pairsFrom(old.outline);
  const added = new Set(singlesAmong(next.outline.entries, old.outline.entries, twins));
  for (const [entry, twin] of twins) {
    if (isClosedByNewSteps(entry, twin)) for (const step of twin.children) added.delete(step);
  }
  const rebuilt = withAdditions(
    old,
    next.outline,
    (entry) => added.has(entry),
    (outline) => invert(pairsFrom(outline)),
  );
  if (!rebuilt) return undefined;
  const pairs = pairEntries(old.outline, rebuilt.outline);
  if (lossesOf(old.outline, rebuilt.outline, pairs).length > 0) return undefined;
  // A ticked namesake that went in above an old item now stands for it.
  return withOldMarks(old, rebuilt, pairs);
}

function idOf(entry: Entry): string {
  return entry.id;
}

import { type Addition, type Entry, isLeaf, isRequired, leavesOf, type Outline, rootsOf } from './outline.ts';
import type { Pairs } from './pairing.ts';
import { readSheet, type Sheet, withEdits } from './sheet.ts';
import { unlessRefused } from './text.ts';

/**
 * `target` with the new entries of another version copied in, or undefined if that gives no valid task.
 * `placesIn` pairs the entries of that version with the target's.
 */
export function withAdditions(
  target: Sheet,
  from: Outline,
  isNew: (entry: Entry) => boolean,
  placesIn: (outline: Outline) => Pairs,
): Sheet | undefined {
  if (!from.entries.some(isNew)) return target;
  // Offsets hold for the text as it was parsed, which lacks the marks made since.
  const fresh = readSheet(target.task.path, target.task.bytes);
  const additions = additionsOf(from, isNew, placesIn(fresh.outline));
  const attempt = (some: Addition[]) => unlessRefused(() => withEdits(fresh, fresh.outline.insert(some)));
  // One may depend on an entry that the target lacks, which is no reason to lose the others.
  return attempt(additions) ?? attempt(additions.filter(({ entry }) => isIndependent(entry)));
}

function additionsOf(from: Outline, isNew: (entry: Entry) => boolean, places: Pairs): Addition[] {
  const additions: Addition[] = [];
  const visit = (siblings: Entry[], parent?: Entry) => {
    let previous: Entry | undefined;
    for (const entry of siblings) {
      const place = places.get(entry);
      if (place) {
        if (place.parent === parent) previous = entry;
        visit(entry.children, place);
      } else if (isNew(entry) && !wouldExcuse(parent, entry)) {
        const isNeighbour = previous?.context.join('\n') === entry.context.join('\n');
        additions.push({ entry, parent, after: previous && isNeighbour ? places.get(previous) : undefined });
      }
    }
  };
  visit(rootsOf(from));
  return additions;
}

/** A leaf that gains only optional children would no longer be required of anyone. */
function wouldExcuse(parent: Entry | undefined, child: Entry): boolean {
  return parent !== undefined && isLeaf(parent) && isRequired(parent) && !leavesOf(child).some(isRequired);
}

function isIndependent(entry: Entry): boolean {
  return entry.needs.length === 0 && entry.children.every(isIndependent);
}

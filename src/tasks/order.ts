import { type Entry, groupBy, isLeaf, isRequired, leavesOf, lineageOf, type Outline } from './outline.ts';
import { clip, problemAt, problemIn, quote } from './text.ts';

/** The leaves in working order, each with the leaves that it waits for. */
export type Plan = ReadonlyMap<Entry, Entry[]>;

const MAX_DEPENDENCIES = 1_000_000;

/** Orders by stage, priority and place in the file, but puts nothing before what it depends on. */
export function planOf(outline: Outline): Plan {
  const waits = dependenciesOf(outline);
  const plan = new Map<Entry, Entry[]>();
  for (const first of [...waits.keys()].sort(byRank)) {
    // A chain of dependencies can be deeper than the call stack.
    const trail = [{ leaf: first, next: 0 }];
    const onTrail = new Set([first]);
    for (let step = trail.at(-1); step; step = trail.at(-1)) {
      const needed = waits.get(step.leaf) ?? [];
      const leaf = needed[step.next++];
      if (!leaf) {
        plan.set(step.leaf, needed.filter(isRequired));
        onTrail.delete(step.leaf);
        trail.pop();
      } else if (onTrail.has(leaf)) {
        throw circular(outline, leaf, [...onTrail]);
      } else if (!plan.has(leaf)) {
        trail.push({ leaf, next: 0 });
        onTrail.add(leaf);
      }
    }
  }
  return plan;
}

function byRank(one: Entry, other: Entry): number {
  const priorityOf = (entry: Entry) => entry.priority ?? Number.MAX_SAFE_INTEGER;
  return (one.stage ?? 0) - (other.stage ?? 0) || priorityOf(one) - priorityOf(other);
}

/** A leaf waits for whatever it or its ancestors name. To name a parent is to name its leaves. */
function dependenciesOf(outline: Outline): Map<Entry, Entry[]> {
  const labelled = groupBy(outline.entries, (entry) => entry.label);
  const waits = new Map<Entry, Entry[]>();
  let count = 0;
  const charge = (links: number) => {
    count += links;
    if (count <= MAX_DEPENDENCIES) return;
    throw problemAt(outline.source, 'The task has over a million dependencies.', 'Split it into several tasks.');
  };

  for (const entry of outline.entries) {
    const needed = new Set(entry.parent && waits.get(entry.parent));
    charge(needed.size);
    for (const label of entry.needs) {
      const targets = labelled.get(label);
      if (!targets) throw unknown(outline, entry, label);
      charge(targets.length);
      const leaves = targets.filter((target) => !isNested(entry, target)).flatMap(leavesOf);
      charge(leaves.length);
      for (const leaf of leaves) needed.add(leaf);
    }
    waits.set(entry, [...needed]);
  }
  for (const parent of outline.entries.filter((entry) => entry.childrenInOrder)) {
    const leaves = leavesOf(parent).filter(isRequired);
    for (const [index, leaf] of leaves.entries()) {
      const previous = leaves[index - 1];
      if (previous && leaf.needs.length === 0) waits.get(leaf)?.push(previous);
    }
  }
  return new Map([...waits].filter(([entry]) => isLeaf(entry)));
}

function isNested(one: Entry, other: Entry): boolean {
  return one !== other && (lineageOf(one).includes(other) || lineageOf(other).includes(one));
}

function nameOf(entry: Entry): string {
  return quote(entry.label ?? entry.title);
}

function unknown({ source }: Outline, entry: Entry, label: string): Error {
  const problem = `${nameOf(entry)} depends on ${quote(label)}, which is not in the task.`;
  return problemIn(source, entry.mark.start, problem, 'Correct the id, or remove the dependency.');
}

function circular({ source }: Outline, leaf: Entry, trail: Entry[]): Error {
  const circle = [...trail.slice(trail.indexOf(leaf)), leaf].map(nameOf).join(' needs ');
  const problem = `The dependencies are circular: ${clip(circle, 300)}.`;
  return problemIn(source, leaf.mark.start, problem, 'Remove one of them.');
}

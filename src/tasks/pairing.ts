import { type Entry, groupBy, type Outline, rootsOf } from './outline.ts';

/** From the entries of one version of a file to the same entries in another. */
export type Pairs = Map<Entry, Entry>;

/** Pairs more of one parent's children, once those with the same title are paired. */
export type PairTheRest = (olds: Entry[], news: Entry[], pairs: Pairs) => void;

export function pairEntries(old: Outline, next: Outline, pairTheRest?: PairTheRest): Pairs {
  const pairs: Pairs = new Map();
  const pairSiblings = (olds: Entry[], news: Entry[]) => {
    pairBy((entry) => JSON.stringify([entry.context, entry.title]), olds, news, pairs);
    pairBy((entry) => entry.title, olds, news, pairs);
    pairTheRest?.(olds, news, pairs);
    for (const entry of olds) {
      const twin = pairs.get(entry);
      if (twin && entry.children.length > 0) pairSiblings(entry.children, twin.children);
    }
  };
  pairSiblings(rootsOf(old), rootsOf(next));
  return pairs;
}

/** Pairs, in order, the entries that are still single and have the same key. */
export function pairBy(keyOf: (entry: Entry) => string | undefined, olds: Entry[], news: Entry[], pairs: Pairs): void {
  const waiting = groupBy(singlesAmong(news, olds, pairs).reverse(), keyOf);
  waiting.delete(undefined);
  for (const entry of olds.filter((old) => !pairs.has(old))) {
    const twin = waiting.get(keyOf(entry))?.pop();
    if (twin) pairs.set(entry, twin);
  }
}

/** Those of `news` that none of `olds` is paired with. */
export function singlesAmong(news: Entry[], olds: Entry[], pairs: Pairs): Entry[] {
  const taken = new Set(olds.map((entry) => pairs.get(entry)));
  return news.filter((entry) => !taken.has(entry));
}

export function invert(pairs: Pairs): Pairs {
  return new Map([...pairs].map(([old, next]) => [next, old]));
}

import { distance } from 'fastest-levenshtein';
import type { Entry, Outline } from './outline.ts';
import { type Pairs, pairBy, pairEntries, singlesAmong } from './pairing.ts';

/** These bound the search, which would otherwise compare every lost entry with every new one. */
const MAX_CANDIDATES = 20;
const MAX_COMPARED_LENGTH = 200;

/** Pairs entries as `pairEntries` does, and also those that an agent reworded or moved under another parent. */
export function pairDespiteRewording(old: Outline, next: Outline, assigned: ReadonlySet<string>): Pairs {
  const pairs = pairEntries(old, next, (olds, news, found) => {
    pairBy((entry) => entry.label, olds, news, found);
    pairLookalikes(olds, news, found);
    pairTickedInPlace(olds, news, found, assigned);
  });
  pairBy((entry) => entry.title, old.entries, next.entries, pairs);
  return pairs;
}

function pairLookalikes(olds: Entry[], news: Entry[], pairs: Pairs): void {
  const waiting = singlesAmong(news, olds, pairs).reverse();
  for (const entry of olds.filter((old) => !pairs.has(old))) {
    const scored = waiting.slice(-MAX_CANDIDATES).map((twin) => ({ twin, score: likeness(entry, twin) }));
    const [best] = scored.reverse().sort((one, other) => other.score - one.score);
    // Taking a new open item for a rewording would lose it, so that needs a closer likeness.
    if (!best || best.score < (best.twin.mark.status === 'done' ? 0.5 : 0.75)) continue;
    pairs.set(entry, best.twin);
    waiting.splice(waiting.lastIndexOf(best.twin), 1);
  }
}

/** A new ticked entry where an assigned one went missing is that one, whatever it says. */
function pairTickedInPlace(olds: Entry[], news: Entry[], pairs: Pairs, assigned: ReadonlySet<string>): void {
  const ticked = singlesAmong(news, olds, pairs).filter((entry) => entry.mark.status === 'done');
  const missing = olds.filter((entry) => assigned.has(entry.id) && !pairs.has(entry));
  pairBy(() => 'any', missing, ticked, pairs);
}

function likeness(one: Entry, other: Entry): number {
  const wordsOf = (entry: Entry) =>
    entry.title
      .slice(0, MAX_COMPARED_LENGTH)
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu);
  const [old, next] = [wordsOf(one)?.join(' ') ?? '', wordsOf(other)?.join(' ') ?? ''];
  if (` ${next} `.includes(` ${old} `) || ` ${old} `.includes(` ${next} `)) return 0.9;
  return 1 - distance(old, next) / Math.max(old.length, next.length);
}

import { isDeepStrictEqual } from 'node:util';
import { type Entry, isLeaf, isRequired, leavesOf, type Outline } from './outline.ts';
import { type Pairs, singlesAmong } from './pairing.ts';
import { quote } from './text.ts';

/** A phrase for each thing of `old` that `next` deletes or weakens, and for checks and settings that it brings in. */
export function lossesOf(old: Outline, next: Outline, pairs: Pairs): string[] {
  const losses = old.entries.flatMap((entry) => lossOf(entry, pairs) ?? []);
  for (const added of singlesAmong(next.entries, old.entries, pairs)) {
    if (added.checks.length > 0) losses.push(`${quote(added.text)} without a check: only the user adds checks`);
  }
  if (!isDeepStrictEqual(old.checks, next.checks)) losses.push('the validation commands');
  if (old.frontMatter?.yaml !== next.frontMatter?.yaml) losses.push('the front matter');
  const lost = firstMissing(old.wording, next.wording);
  if (lost !== undefined) losses.push(`the text ${quote(lost)}`);
  return losses;
}

function lossOf(entry: Entry, pairs: Pairs): string | undefined {
  const name = quote(entry.text);
  const twin = pairs.get(entry);
  if (!twin) return `the item ${name}`;
  if (twin.title !== entry.title) return `the wording of ${name}`;
  if (twin.parent !== (entry.parent && pairs.get(entry.parent))) return `the place of ${name}`;
  if (isWanted(entry) && !isWanted(twin)) return `${name} as a required item`;
  if (isClosedByNewSteps(entry, twin)) return `${name} as one open item: ticking new steps under it is no claim`;
  if (twin.mark.status === 'blocked' && entry.mark.status !== 'blocked') return `the status of ${name}`;
  if (!isDeepStrictEqual(entry.checks, twin.checks)) return `the checks of ${name}`;
  if (firstMissing(entry.wording, twin.wording) !== undefined) return `the details of ${name}`;
  return undefined;
}

/** Agents log partial progress as ticked boxes under an item, which would then follow them and count as done. */
export function isClosedByNewSteps(entry: Entry, twin: Entry): boolean {
  const isTicked = ({ mark }: Entry) => mark.status === 'done';
  const steps = isLeaf(entry) && !isLeaf(twin) ? leavesOf(twin).filter(isRequired) : [];
  return steps.length > 0 && steps.every(isTicked) && !isTicked(twin);
}

function isWanted(entry: Entry): boolean {
  return leavesOf(entry).some(isRequired);
}

function firstMissing(pieces: string[], from: string[]): string | undefined {
  const left = new Map<string, number>();
  for (const piece of from) left.set(piece, (left.get(piece) ?? 0) + 1);
  for (const piece of pieces) {
    const count = left.get(piece);
    if (!count) return piece;
    left.set(piece, count - 1);
  }
  return undefined;
}

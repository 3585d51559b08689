import { createHash } from 'node:crypto';
import { parseJson } from './data/json.ts';
import { outlineData } from './data/outline.ts';
import { parseYaml } from './data/yaml.ts';
import { outlineMarkdown } from './markdown/outline.ts';
import { type Entry, isLeaf, type Outline } from './outline.ts';
import { decode, problemAt, type Source } from './text.ts';

const MAX_MEGABYTES = 5;
const MAX_ITEMS = 10_000;
/** Parents and examples look like items too, so only a far higher count settles it without parsing. */
const MAX_ITEM_LIKE_LINES = 3 * MAX_ITEMS;
const ITEM_LIKE_LINE = /^[ \t]*(?:[-*+]|\d+[.)])[ \t]+(?:\[.\]|title:)/gm;

export function parse(path: string, bytes: Uint8Array): Outline {
  const source = decode(path, bytes, MAX_MEGABYTES);
  if ((source.text.match(ITEM_LIKE_LINE)?.length ?? 0) > MAX_ITEM_LIKE_LINES) throw tooManyItems(path);
  const outline = outlineOf(source);
  if (outline.entries.filter(isLeaf).length > MAX_ITEMS) throw tooManyItems(path);
  giveIds(outline.entries);
  return outline;
}

function outlineOf(source: Source): Outline {
  if (source.text.trim() === '') return outlineMarkdown(source);
  if (/\.json$/i.test(source.path)) return outlineData(source, parseJson(source));
  if (/\.ya?ml$/i.test(source.path)) return outlineData(source, parseYaml(source));
  return outlineMarkdown(source);
}

function tooManyItems(path: string): Error {
  return problemAt({ path }, 'The task has more than 10,000 items.', 'Split it into several tasks.');
}

/** Namesakes after the first are told apart by their headings and, failing that, by number. */
function giveIds(entries: Entry[]): void {
  const taken = new Set<string>();
  const repeats = new Map<string, number>();
  for (const entry of entries) {
    const name = entry.label ?? digest([entry.parent?.id, entry.title]);
    entry.id = name;
    if (taken.has(name)) {
      const qualified = `${name}-${digest([entry.context, entry.title])}`;
      const count = (repeats.get(qualified) ?? 0) + 1;
      repeats.set(qualified, count);
      entry.id = `${qualified}-${count}`;
    }
    taken.add(entry.id);
  }
}

function digest(parts: unknown[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 10);
}

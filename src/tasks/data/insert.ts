import { stringify } from 'yaml';
import { type Addition, type Entry, groupBy } from '../outline.ts';
import { type Edit, insertAt, newlineOf, type Source } from '../text.ts';
import { columnOf, type RecordEntry, SUBTASKS } from './record.ts';
import type { Node } from './tree.ts';

/** Puts each record after its neighbour, or else first in its list, in the list's own style. */
export function insertRecords(source: Source, list: Node, additions: Addition[]): Edit[] {
  const siblings = groupBy(additions, ({ parent, after }) => JSON.stringify([parent?.id, after?.id]));
  return [...siblings.values()].flatMap((group) => {
    const values = group.flatMap(({ entry }) => (isRecord(entry) ? [entry.node.value] : []));
    const { parent, after } = group[0] ?? {};
    if (values.length === 0) return [];
    const neighbour = isRecord(after) ? after.node : undefined;
    if (!isRecord(parent)) return insertInList(source, list, neighbour, values);
    const subtasks = parent.node.fields?.get(SUBTASKS);
    return subtasks ? insertInList(source, subtasks, neighbour, values) : insertList(source, parent.node, values);
  });
}

function isRecord(entry: Entry | undefined): entry is RecordEntry {
  return entry !== undefined && 'node' in entry;
}

function insertInList(source: Source, list: Node, neighbour: Node | undefined, values: unknown[]): Edit {
  const first = list.elements?.[0];
  if (!first) return { ...list, text: (list.start === list.end ? ' ' : '') + JSON.stringify(values) };

  if (list.isBlock) {
    const lineBreak = newlineOf(source.text) + ' '.repeat(columnOf(source, list.start));
    const text = stringify(values, { lineWidth: 0 }).trimEnd().replaceAll('\n', lineBreak);
    return neighbour
      ? insertAt(endOfLine(source, neighbour), lineBreak + text)
      : insertAt(list.start, text + lineBreak);
  }
  const gap = spaceBefore(source, first.start);
  const step = spaceBefore(source, first.fields?.values().next().value?.keyStart ?? 0).slice(gap.length);
  const indent = /[\r\n]/.test(gap) ? step : '';
  const text = values.map((value) => JSON.stringify(value, null, indent).replaceAll('\n', gap)).join(`,${gap}`);
  return neighbour ? insertAt(neighbour.end, `,${gap}${text}`) : insertAt(first.start, `${text},${gap}`);
}

function insertList(source: Source, record: Node, values: unknown[]): Edit {
  const field = `"${SUBTASKS}": ${JSON.stringify(values)}`;
  if (!record.isBlock) return insertAt([...(record.fields?.values() ?? [])].at(-1)?.end ?? 0, `, ${field}`);
  const lineBreak = newlineOf(source.text) + ' '.repeat(columnOf(source, record.start));
  return insertAt(endOfLine(source, record), lineBreak + field);
}

function spaceBefore({ text }: Source, offset: number): string {
  const before = text.slice(0, offset);
  return before.slice(before.trimEnd().length);
}

/** The end of the last line of a YAML record, after any comment there. */
function endOfLine(source: Source, record: Node): number {
  const last = record.end - spaceBefore(source, record.end).length;
  return last + source.text.slice(last).search(/[\r\n]|$/);
}

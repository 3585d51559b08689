import type { Entry, Mark, Status } from '../outline.ts';
import { newlineOf, oneLine, problemIn, type Source, splitLines } from '../text.ts';
import { fieldOf, type Node } from './tree.ts';

/** A JSON or YAML task format. */
export interface DataFormat {
  name: string;
  /** The list of records, if the file has this format's shape. */
  findList(root: Node, source: Source): Node | undefined;
  /** Its entries, each parent before its children. */
  read(records: Node[], source: Source): RecordEntry[];
}

export interface RecordEntry extends Entry {
  node: Node;
}

/** How a format says that a record is done. */
export interface MarkField {
  key: string;
  statuses: ReadonlyMap<unknown, Status>;
  done: string | boolean;
  open: string | boolean;
}

export const SUBTASKS = 'subtasks';
const MAX_ID_LENGTH = 200;
/** Fields that the formats' own tools, or their prompts, have the agent rewrite. */
const FREE_FIELDS = ['notes', 'completionNotes', 'updatedAt', 'metadata'];

export function booleanMark(key: string): MarkField {
  const statuses = new Map<unknown, Status>().set(true, 'done').set(false, 'open');
  return { key, statuses, done: true, open: false };
}

/** The entry for a record with a `title` and, perhaps, an `id`. */
export function readRecord(source: Source, node: Node, markField: MarkField, detailKeys: string[]): RecordEntry {
  const text = oneLine(scalarOf(source, node, 'title') ?? '');
  if (text === '') throw problemIn(source, node.start, 'This item has no title.', 'Give it a "title" field.');
  const label = scalarOf(source, node, 'id') || undefined;
  if (label && label.length > MAX_ID_LENGTH) throw problemIn(source, node.start, 'This id is too long.', 'Shorten it.');
  return {
    node,
    id: '',
    label,
    title: label === undefined ? text : `${label} ${text}`,
    text,
    context: [],
    details: detailKeys.flatMap((key) => detailOf(key, fieldOf(node, key))).join('\n'),
    wording: wordingOf(node, (key) => key === markField.key || key === SUBTASKS),
    mark: markOf(source, node, markField),
    optional: false,
    needs: [],
    checks: [],
    children: [],
  };
}

export function listOf(source: Source, node: Node, key: string): Node[] {
  const field = fieldOf(node, key);
  if (field && !field.elements) throw problemIn(source, field.start, `"${key}" is not a list.`, 'Put it in [ ].');
  return field?.elements ?? [];
}

export function labelsOf(source: Source, node: Node, key: string): string[] {
  return listOf(source, node, key).map((element) => textOf(source, element, key));
}

export function numberOf(source: Source, node: Node, key: string): number | undefined {
  const text = scalarOf(source, node, key);
  if (text === undefined) return undefined;
  if (/^-?\d+(\.\d+)?$/.test(text)) return Number(text);
  throw problemIn(source, fieldOf(node, key)?.start ?? 0, `"${key}" is not a number.`, 'Write a number, such as 1.');
}

/** In a file that states dependencies, whatever has none between it may run at once. */
export function groupIfAnyHas(key: string, entries: RecordEntry[]): RecordEntry[] {
  if (!entries.some((entry) => fieldOf(entry.node, key))) return entries;
  for (const entry of entries) entry.parallelGroup = key;
  return entries;
}

/** Every line of every value below `node`, each with its key. */
export function wordingOf(node: Node, isLeftOut: (key: string, field: Node) => boolean, key = ''): string[] {
  if (node.elements) return node.elements.flatMap((element) => wordingOf(element, isLeftOut, key));
  if (node.fields) {
    const kept = [...node.fields].filter(([name, field]) => !FREE_FIELDS.includes(name) && !isLeftOut(name, field));
    return kept.flatMap(([name, field]) => wordingOf(field, isLeftOut, name.slice(0, 80)));
  }
  const lines = splitLines(String(node.value ?? '')).map(oneLine);
  return lines.filter((line) => line !== '').map((line) => `${key}: ${line}`);
}

export function columnOf({ text }: Source, offset: number): number {
  let start = offset;
  while (start > 0 && text[start - 1] !== '\n' && text[start - 1] !== '\r') start--;
  return offset - start;
}

function scalarOf(source: Source, node: Node, key: string): string | undefined {
  const field = fieldOf(node, key);
  return field && textOf(source, field, key);
}

function textOf(source: Source, node: Node, key: string): string {
  if (typeof node.value === 'string') return node.value.trim();
  // As written, since subtask 1.10 is not subtask 1.1.
  if (typeof node.value === 'number') return source.text.slice(node.start, node.end);
  throw problemIn(source, node.start, `"${key}" takes text or a number here.`, 'Put the value in quotes.');
}

function detailOf(key: string, field: Node | undefined): string[] {
  const show = ({ value }: Node) => (typeof value === 'string' ? value.trim() : JSON.stringify(value));
  if (!field || field.value === '' || field.elements?.length === 0) return [];
  if (field.elements) return [`${key}:`, ...field.elements.map((element) => `- ${show(element)}`)];
  return [key === 'description' ? show(field) : `${key}: ${show(field)}`];
}

function markOf(source: Source, node: Node, { key, statuses, done, open }: MarkField): Mark {
  const field = node.fields?.get(key);
  const spelt = (span: { start: number; end: number }, status: Status, spell: (value: string) => string) => {
    return {
      start: span.start,
      end: span.end,
      status,
      done: spell(JSON.stringify(done)),
      open: spell(JSON.stringify(open)),
    };
  };
  if (!field) {
    const start = node.fields?.values().next().value?.keyStart ?? node.start;
    if (!node.isBlock) return spelt({ start, end: start }, 'open', (value) => `"${key}": ${value}, `);
    const lineBreak = newlineOf(source.text) + ' '.repeat(columnOf(source, start));
    return spelt({ start, end: start }, 'open', (value) => `${key}: ${value}${lineBreak}`);
  }
  const status = statuses.get(field.value);
  if (status) return spelt(field, status, (value) => value);
  const problem = `"${key}" has a value that is not known.`;
  throw problemIn(source, field.start, problem, `Use one of: ${[...statuses.keys()].join(', ')}.`);
}

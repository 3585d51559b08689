import { problemIn, quote, type Source, type Span } from '../text.ts';

/** A JSON or YAML value, with its place in the text. */
export interface Node extends Span {
  value: unknown;
  fields?: Map<string, Node>;
  elements?: Node[];
  /** Where its key starts, if it is a field. */
  keyStart?: number;
  /** A YAML collection that is written with indentation, not brackets. */
  isBlock?: boolean;
}

export const MAX_VALUES = 400_000;
const MAX_DEPTH = 64;

export function mapNode(source: Source, span: Span, pairs: [string, Node][]): Node {
  const fields = new Map<string, Node>();
  for (const [key, node] of pairs) {
    if (fields.has(key)) {
      throw problemIn(source, node.keyStart ?? node.start, `The key ${quote(key)} appears twice.`, 'Remove one.');
    }
    fields.set(key, node);
  }
  return { ...span, fields, value: Object.fromEntries(pairs.map(([key, node]) => [key, node.value])) };
}

export function listNode(span: Span, elements: Node[]): Node {
  return { ...span, elements, value: elements.map((element) => element.value) };
}

export function refuseDepth(source: Source, offset: number, depth: number): void {
  if (depth > MAX_DEPTH) throw problemIn(source, offset, 'This is nested too deeply.', 'Flatten it.');
}

/** A field that is present and not empty. */
export function fieldOf(node: Node | undefined, key: string): Node | undefined {
  const field = node?.fields?.get(key);
  return field?.value === null ? undefined : field;
}

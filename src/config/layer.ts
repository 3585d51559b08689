import { closest } from 'fastest-levenshtein';
import type { core, ZodMiniType } from 'zod/mini';
import type { Node } from '../tasks/data/tree.ts';
import { clip, problemIn, quote, type Source } from '../tasks/text.ts';
import { configSchema, type Layer } from './schema.ts';

/** Checks YAML settings against a schema. A fault names its line. */
export function readLayer(source: Source, root: Node, schema: ZodMiniType<Layer>): Layer {
  const result = schema.safeParse(withoutEmptyKeys(root) ?? {});
  if (result.success) return result.data;
  const { issues } = result.error;
  // A misspelt key is also the cause of a missing one.
  const [issue] = [...issues.filter(({ code }) => code === 'unrecognized_keys'), ...issues];
  if (!issue) throw result.error;
  throw issue.code === 'unrecognized_keys' ? unknownKey(source, root, issue) : badValue(source, root, issue);
}

/** A key with nothing after it is unset. */
function withoutEmptyKeys(node: Node): unknown {
  if (node.elements) return node.elements.map(withoutEmptyKeys);
  if (!node.fields) return node.value;
  // The key itself stays, so that a misspelt one is still refused.
  return Object.fromEntries([...node.fields].map(([key, field]) => [key, withoutEmptyKeys(field) ?? undefined]));
}

function unknownKey(source: Source, root: Node, issue: core.$ZodIssueUnrecognizedKeys): Error {
  const [key = ''] = issue.keys;
  const node = nodeAt(root, [...issue.path, key]);
  const problem = `${quote(nameOf([...issue.path, key]))} is not a setting here.`;
  return problemIn(source, node.keyStart ?? node.start, problem, adviceOn(key, issue));
}

function adviceOn(key: string, { path, message }: core.$ZodIssueUnrecognizedKeys): string {
  const { shape } = configSchema;
  if (Object.hasOwn(shape, key)) {
    return path.length === 0
      ? 'Move it to loop.config.yaml.'
      : `Unindent it: "${key}" is not part of "${nameOf(path)}".`;
  }
  const bare = clip(key, 80)
    .toLowerCase()
    .replace(/^max[-_]?/, '');
  for (const group of ['limits', 'workspace', 'sandbox'] as const) {
    const belongs = Object.hasOwn(shape[group].def.innerType.shape, bare);
    if (belongs && path[0] !== group) return `Did you mean "${bare}", indented under "${group}:"?`;
  }
  return `Did you mean "${closest(bare, message.split(', '))}"? The keys here are ${message}.`;
}

function badValue(source: Source, root: Node, issue: core.$ZodIssue): Error {
  const node = nodeAt(root, issue.path);
  const written = quote(typeof node.value === 'string' ? node.value : source.text.slice(node.start, node.end).trim());
  const name = issue.path.length === 0 ? 'The settings' : quote(nameOf(issue.path));
  const last = issue.path.at(-1);
  const isMissing = node.value === null || (typeof last === 'string' && node === nodeAt(root, issue.path.slice(0, -1)));
  const problem = isMissing ? `${name} needs a value.` : `${name} cannot be ${written}.`;
  return problemIn(source, node.start, problem, `Write ${issue.message}.`);
}

/** The node at a path, or the last one on the way to it. */
function nodeAt(root: Node, path: PropertyKey[]): Node {
  let node = root;
  for (const step of path) {
    node = (typeof step === 'number' ? node.elements?.[step] : node.fields?.get(String(step))) ?? node;
  }
  return node;
}

function nameOf(path: PropertyKey[]): string {
  return path.filter((step) => typeof step === 'string').join('.');
}

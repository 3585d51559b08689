import { isUtf8 } from 'node:buffer';
import { UsageError } from '../core/errors.ts';

const MEGABYTE = 1024 * 1024;

/** A file's text, less its byte order mark. */
export interface Source {
  path: string;
  text: string;
  /** For a part of a file: the line on which it starts. */
  firstLine?: number;
}

export interface Span {
  start: number;
  end: number;
}

export interface Edit extends Span {
  text: string;
}

export function decode(path: string, bytes: Uint8Array, maxMegabytes: number): Source {
  if (bytes.length > maxMegabytes * MEGABYTE) {
    throw problemAt({ path }, `The file is larger than ${maxMegabytes} MB.`, 'Shorten it, or split it up.');
  }
  const source = { path, text: new TextDecoder().decode(bytes) };
  if (bytes.includes(0)) {
    throw problemAt({ path }, 'The file holds NUL bytes: it is UTF-16 or not text.', 'Save it as plain text in UTF-8.');
  }
  if (!isUtf8(bytes)) {
    throw problemIn(source, source.text.indexOf('\uFFFD'), 'This line is not valid UTF-8.', 'Save the file as UTF-8.');
  }
  return source;
}

/** Encodes `text` with a byte order mark if `original` has one. */
export function encodeLike(original: Uint8Array, text: string): Uint8Array {
  const hasMark = original[0] === 0xef && original[1] === 0xbb && original[2] === 0xbf;
  return Buffer.from(hasMark ? `\uFEFF${text}` : text);
}

export function sameBytes(one: Uint8Array, other: Uint8Array): boolean {
  return Buffer.compare(one, other) === 0;
}

/** Edits must not overlap. Those at one place keep their order. */
export function applyEdits(text: string, edits: Edit[]): string {
  const parts: string[] = [];
  let position = 0;
  for (const edit of edits.toSorted((one, other) => one.start - other.start)) {
    parts.push(text.slice(position, edit.start), edit.text);
    position = edit.end;
  }
  return parts.join('') + text.slice(position);
}

export function insertAt(offset: number, text: string): Edit {
  return { start: offset, end: offset, text };
}

export function splitLines(text: string): string[] {
  return text.split(/\r\n|\r|\n/);
}

export function newlineOf(text: string): string {
  return /\r\n|\r|\n/.exec(text)?.[0] ?? '\n';
}

export function oneLine(text: string): string {
  return text.replace(/\s+/g, ' ').trim();
}

export function clip(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length).replace(/[\uD800-\uDBFF]$/, '')}…` : text;
}

/** Short, and with control characters escaped, for use in a message. */
export function quote(text: string): string {
  return JSON.stringify(clip(text, 80));
}

export function problemAt(place: { path: string; line?: number }, problem: string, fix: string): UsageError {
  const where = place.line === undefined ? place.path : `${place.path}:${place.line}`;
  return new UsageError(`${where}: ${problem}`, fix);
}

export function problemIn(source: Source, offset: number, problem: string, fix: string): UsageError {
  const line = (source.firstLine ?? 1) + splitLines(source.text.slice(0, offset)).length - 1;
  return problemAt({ path: source.path, line }, problem, fix);
}

/** Far below the size limit, a file of tiny pieces could still exhaust a parser's memory. */
export function tooManyPieces(path: string): UsageError {
  return problemAt({ path }, 'The file has too many lines, blocks or values to read.', 'Split it up.');
}

export function resultOrRefusal<T>(read: () => T): T | UsageError {
  try {
    return read();
  } catch (error) {
    if (error instanceof UsageError) return error;
    throw error;
  }
}

export function unlessRefused<T>(read: () => T): T | undefined {
  const result = resultOrRefusal(read);
  return result instanceof UsageError ? undefined : result;
}

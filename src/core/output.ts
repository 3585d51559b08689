import { createHash } from 'node:crypto';
import { lastBytes, printable } from './text.ts';

// Each repetition is bounded, or cannot start again inside its own match, so that no output takes quadratic time.
const VOLATILE_DETAILS = [
  /\d{4}-\d\d-\d\d([T ][\d:_.,]+Z?)?/g,
  /\b(Mon|Tue|Wed|Thu|Fri|Sat|Sun),? +\w+ +\w+/g,
  /\d\d?:\d\d:\d\d([.,]\d+)?Z?/g,
  /\b1\d{9}(\d{3})?\b/g,
  /\(?\d{1,9}(\.\d{1,12})? ?(ns|[µu]s|ms|s|secs?|seconds?|m|mins?|minutes?)\b\)?/g,
  /\b(duration\w*|elapsed|took|pid|port|seed|goroutine)\W{0,3}\d+(\.\d+)?/gi,
  /(\/private)?\/(tmp|var\/folders)\/[^\s/:'"]+(\/pytest-\d+)?/g,
  /\b(0x[\da-f]+|(?=[\d-]{0,64}[a-f])(?=[a-f-]{0,64}\d)[\da-f-]{8,64})\b/gi,
  /(?<=[\w\]]):\d+:\d+|(?<=\.\w{1,9}|localhost):\d+|(?<=\w)\(\d+,\d+\)|(?<=thread '[^\n']{1,200}' )\(\d+\)/g,
  /\bline \d+|^[> ]{0,9}\d+ ?\|/gm,
];
const SIGNS_OF_FAILURE = /^ *not ok\b|\bFAIL(ED|URES?)?\b|[✖✗×●] |Error\b|\berror(\[\w+\])?:|panicked at/m;
const USEFUL_BYTES = 2_000;

/** Equal for outputs that differ only in times, addresses, line numbers and the like. Counts are kept. */
export function signatureOf(output: string): string {
  const stable = VOLATILE_DETAILS.reduce((text, pattern) => text.replace(pattern, ''), printable(output));
  const lines = stable.split('\n').map((line) => line.trim().replace(/\s+/g, ' '));
  // Runners that work in parallel print the same results in another order.
  return createHash('sha256').update(lines.sort().join('\n')).digest('hex').slice(0, 16);
}

/** The end of a failing command's output; and its first failure too, where passing tests have pushed that out. */
export function usefulEnd(output: string): string {
  const text = printable(output).trim();
  const end = lastBytes(text, USEFUL_BYTES);
  const firstFailure = text.search(SIGNS_OF_FAILURE);
  if (firstFailure < 0 || firstFailure >= text.length - end.length) return end;
  const lineStart = text.lastIndexOf('\n', firstFailure) + 1;
  const start = Math.max(lineStart, firstFailure - 200);
  return `${text.slice(start, start + USEFUL_BYTES * 0.6)}\n${lastBytes(text, USEFUL_BYTES * 0.4)}`;
}

/** Keeps the last bytes of a stream in a fixed amount of memory. */
export class Tail {
  readonly #buffer: Buffer;
  #length = 0;

  constructor(maxBytes: number) {
    this.#buffer = Buffer.allocUnsafe(maxBytes);
  }

  push(chunk: Uint8Array): void {
    const added = chunk.subarray(-this.#buffer.length);
    const kept = Math.min(this.#length, this.#buffer.length - added.length);
    this.#buffer.copyWithin(0, this.#length - kept, this.#length);
    this.#buffer.set(added, kept);
    this.#length = kept + added.length;
  }

  text(): string {
    return this.#buffer.toString('utf8', 0, this.#length);
  }
}

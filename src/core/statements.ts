import type { Statements } from './events.ts';
import { firstBytes, lastBytes, printable } from './text.ts';

const PROMISE = /(^|\n)[ \t]*<promise>COMPLETE<\/promise>\s*$/;
const LONGEST_STATEMENT_BYTES = 1_000;
const LONGEST_REQUEST_BYTES = 16_000;

/** `outbox` is what `loop` wrote: records of a word count and then that many words, each ended by a NUL. */
export function readStatements(outbox: string, finalMessage: string): Statements {
  const tidy = (text: string) => firstBytes(printable(text).trim(), LONGEST_STATEMENT_BYTES);
  const lastWords = lastBytes(printable(finalMessage.replace(PROMISE, '')).trim(), LONGEST_STATEMENT_BYTES);
  const statements: Statements = { done: PROMISE.test(finalMessage), summary: lastWords };
  for (const [verb, text = '', ...argv] of recordsIn(outbox)) {
    if (verb === 'done') {
      Object.assign(statements, { done: true, blocked: undefined, summary: tidy(text) || statements.summary });
    }
    if (verb === 'blocked') Object.assign(statements, { done: false, blocked: tidy(text) || 'no reason was given' });
    const isRunnable = argv[0] && argv.join(' ').length <= LONGEST_REQUEST_BYTES;
    if (verb === 'request' && isRunnable) statements.request ??= { why: tidy(text), argv };
  }
  return statements;
}

function* recordsIn(outbox: string): Generator<string[]> {
  const words = outbox.split('\0').slice(0, -1);
  for (let start = 0; start < words.length; ) {
    const length = Number(words[start]);
    const end = start + 1 + length;
    if (!Number.isInteger(length) || length < 1 || end > words.length) return;
    yield words.slice(start + 1, end);
    start = end;
  }
}

import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { checkpointMessage } from '../../src/core/commit-message.ts';
import { readStatements } from '../../src/core/statements.ts';

const LOOP = join(import.meta.dirname, '../../templates/bin/loop');
const PROMISE = '<promise>COMPLETE</promise>';

function said(...commands) {
  const folder = fs.mkdtempSync(join(tmpdir(), 'loopctl-outbox-'));
  onTestFinished(() => fs.rmSync(folder, { recursive: true }));
  const env = { PATH: '/usr/bin:/bin', LOOP_OUTBOX: join(folder, 'outbox') };
  for (const words of commands) execFileSync('sh', [LOOP, ...words], { env });
  return readStatements(fs.readFileSync(env.LOOP_OUTBOX, 'utf8'), 'Goodbye.');
}

describe('statements', () => {
  test('the last of done and blocked stands', () => {
    expect(said(['blocked', 'no key'], ['done', 'Add', 'it'])).toEqual({ done: true, summary: 'Add it' });
    expect(said(['done'], ['blocked', 'no key'])).toEqual({ done: false, summary: 'Goodbye.', blocked: 'no key' });
  });

  test('the first request stands, word for word', () => {
    const argv = ['sh', '-c', 'echo "a  b"\n$HOME', ''];
    const { request } = said(['request', 'why', '--', ...argv], ['request', 'again', '--', 'true']);
    expect(request).toEqual({ why: 'why', argv });
  });

  test('a long summary keeps its beginning', () => {
    expect(said(['done', `Add the parser\n${'more '.repeat(999)}`]).summary).toMatch(/^Add the parser\n.{900,999}$/);
  });

  test.each([
    [PROMISE, true],
    [`All good.\r\n  ${PROMISE}\r\n\r\n`, true],
    [`I will print ${PROMISE}`, false],
    [`${PROMISE}\nNot really.`, false],
    ['Done. The task is complete.', false],
  ])('as a final message, %j claims: %s', (message, done) => {
    expect(readStatements('', message).done).toBe(done);
  });

  test('any outbox gives short, printable statements', () => {
    const word = fc.oneof(
      fc.constantFrom('1', '2', '3', '-1', 'done', 'blocked', 'request', '\x1b[2J\x07'),
      fc.string(),
    );
    const property = fc.property(fc.array(word), fc.string({ unit: 'binary' }), (words, message) => {
      const { summary, blocked = '', request } = readStatements(`${words.join('\0')}\0`, message.repeat(300));
      for (const text of [summary, blocked, request?.why ?? '']) {
        expect(text).not.toMatch(/(?![\n\t])\p{Cc}/u);
        expect(Buffer.byteLength(text)).toBeLessThan(1_010);
      }
    });
    fc.assert(property, { seed: 5, numRuns: 300 });
  });
});

describe('commit messages', () => {
  const TRAILERS = 'Loop-Iteration: 7\nLoop-Cost: $0.25\n';
  const message = ({ done = true, summary = '', commits = [], ending = { kind: 'exited' }, usd = 0.25 }) => {
    const iteration = { number: 7, orientation: { assignment: { title: 'Parse dates' } } };
    return checkpointMessage(iteration, { statements: { done, summary }, ending, cost: { usd } }, commits);
  };

  test.each([
    [{ summary: 'Add a parser' }, 'Add a parser'],
    [{ summary: 'Which format?', done: false }, 'Parse dates\n\n  Which format?'],
    [{ commits: ['One', 'Two'] }, 'One\n\n  One\n  Two'],
    [{ commits: ['\x1b[0m'] }, 'Parse dates'],
    [{ commits: ['x'.repeat(80)] }, `${'x'.repeat(71)}…\n\n  ${'x'.repeat(80)}`],
    [{ ending: { kind: 'cut', detail: 'it was idle' } }, 'Parse dates\n\n  Cut short: it was idle'],
  ])('%j', (facts, expected) => {
    expect(message(facts)).toBe(`${expected}\n\n${TRAILERS}`);
  });

  test('an unknown cost is not zero', () => {
    expect(message({ usd: null })).toContain('Loop-Cost: unknown');
  });

  test("git finds loopctl's trailers and no others, whatever the agent says", () => {
    const scissors = '# ------------------------ >8 ------------------------';
    const piece = fc.constantFrom('Loop-Iteration: 1', '---', '--- a', scissors, '\n', '\n\n', '\r', '\0', 'text');
    const text = fc.string({ unit: piece, maxLength: 4 });
    const property = fc.property(text, fc.array(text, { maxLength: 2 }), (summary, commits) => {
      const options = { input: message({ summary, commits }), env: { PATH: process.env.PATH }, cwd: tmpdir() };
      expect(String(execFileSync('git', ['interpret-trailers', '--parse'], options))).toBe(TRAILERS);
    });
    fc.assert(property, { seed: 5, numRuns: 60 });
  });
});

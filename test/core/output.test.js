import { spawnSync } from 'node:child_process';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { LineSplitter } from '../../src/core/lines.ts';
import { signatureOf, Tail, usefulEnd } from '../../src/core/output.ts';
import { RepeatDetector } from '../../src/core/repeats.ts';

describe('signatures', () => {
  test.each([
    ['1 failed in 0.12s', '1 failed in 3.40s'],
    ['Start at 12:00:01', 'Start at 13:59:30'],
    ['at f (/w/a.js:10:5)', 'at f (/w/a.js:31:9)'],
    ['File "a.py", line 3', 'File "a.py", line 40'],
    ['<Foo at 0x7f3a10>', '<Foo at 0x55aa01>'],
    ['ECONNREFUSED 127.0.0.1:40111', 'ECONNREFUSED 127.0.0.1:39002'],
    ['\x1b[31mFAIL\x1b[0m a\r\nFAIL b', 'FAIL b\nFAIL a'],
    ['/tmp/case-Ab3/x', '/tmp/case-Zq9/x'],
    ['/tmp/pytest-of-me/pytest-3/t0', '/tmp/pytest-of-me/pytest-14/t0'],
    ['a.ts(12,5): error TS2322', 'a.ts(40,7): error TS2322'],
    ['> 12 | expect(x)\n  13 | }', '> 99 | expect(x)\n 100 | }'],
    ['✓ adds\n✓ parses', '✓ adds (45ms)\n✓ parses 312ms'],
    ['_logs/2026-12-15T12_00_01_123Z-debug-0.log', '_logs/2026-12-16T09_41_50_007Z-debug-0.log'],
    ["thread 'adds' (4121) panicked", "thread 'adds' (977) panicked"],
    ['goroutine 7 [running]:', 'goroutine 21 [running]:'],
  ])('%j is the same failure as %j', (one, other) => {
    expect(signatureOf(one)).toBe(signatureOf(other));
  });

  test.each([
    ['40 failed, 2 passed in 1s', '39 failed, 3 passed in 1s'],
    ['expected 4, got 5', 'expected 4, got 6'],
    ['FAIL a.test.js:3', 'FAIL b.test.js:3'],
    ['coverage 71.2% is under 80%', 'coverage 74.0% is under 80%'],
    ['bundle is 10485760 bytes', 'bundle is 10385112 bytes'],
    ['FAILED test_export1', 'FAILED test_export2'],
  ])('%j differs from %j', (one, other) => {
    expect(signatureOf(one)).not.toBe(signatureOf(other));
  });

  test("hold for Node's real test runner while lines move", () => {
    const signature = (padding, sum) => {
      const script = `${padding}require('node:test')('adds', () => require('node:assert').equal(${sum}, 4))`;
      return signatureOf(spawnSync(process.execPath, ['-e', script], { env: {}, encoding: 'utf8' }).stdout);
    };
    const first = signature('', 5);
    expect(signature('\n\n\n', 5)).toBe(first);
    expect(signature('', 6)).not.toBe(first);
  });
});

test.each(['1', 'a', 'a-', '\n', ' ', '.a', '1.', 'pid'])('half a megabyte of %j does not hang', (unit) => {
  const output = `x${unit.repeat(500_000 / unit.length)}x`;
  expect(signatureOf(output)).toHaveLength(16);
  expect(usefulEnd(output).length).toBeLessThan(2_100);
});

test('the useful end keeps the first failure and the summary', () => {
  const output = `${'ok\n'.repeat(2_000)}not ok 7 - adds\nexpected 4\n${'ok\n'.repeat(2_000)}# fail 1`;
  expect(usefulEnd(output)).toMatch(/^not ok 7 - adds\nexpected 4\n[\s\S]{0,2000}# fail 1$/);
});

test('a tail and a line splitter do not depend on how the stream was chunked', () => {
  const chunks = fc.array(fc.string({ unit: fc.constantFrom('a', 'b', '\n'), maxLength: 20 }));
  const property = fc.property(chunks, (parts) => {
    const lines = [];
    const splitter = new LineSplitter((line) => lines.push(line));
    const tail = new Tail(8);
    for (const part of parts) for (const sink of [splitter, tail]) sink.push(Buffer.from(part));
    splitter.flush();
    expect(tail.text()).toBe(parts.join('').slice(-8));
    expect(lines).toEqual(parts.join('').split('\n').filter(Boolean));
  });
  fc.assert(property, { seed: 5 });
});

describe('repeats', () => {
  const call = (text, output = '', failed = false) => ({ call: text, output, failed });
  const cutAt = (callAt) => {
    const detector = new RepeatDetector(6);
    for (let index = 0; index < 200; index++) if (detector.add(callAt(index))) return index + 1;
  };

  test.each([
    ['one failing call', (n) => call('Bash make', `failed in ${n}ms`, true), 6],
    ['a cycle of two', (n) => call(`Read ${n % 2}`), 12],
    ['a cycle of three', (n) => call(`Read ${n % 3}`), 18],
    ['repeats after other work', (n) => call(`Read ${Math.min(n, 9)}`), 15],
    ['polling', () => call('Bash sleep 5; cat status', 'pending'), 30],
    ['polling in two calls', (n) => call(n % 2 ? 'Bash sleep 5' : 'Bash cat status'), 60],
    ['a failing call with a time limit', () => call('Bash timeout 60 npm test', '1 failed', true), 6],
    ['a result that changes', (n) => call('Bash cat status', `took ${n}s`), undefined],
    [
      'new edits between the same failure',
      (n) => (n % 2 ? call('Bash make', 'no', true) : call(`Edit ${n}`)),
      undefined,
    ],
  ])('%s', (_, callAt, expected) => {
    expect(cutAt(callAt)).toBe(expected);
  });
});

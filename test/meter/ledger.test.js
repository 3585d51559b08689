import fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { UsageError } from '../../src/core/errors.ts';
import { openLedger } from '../../src/meter/ledger.ts';
import { clockAt, NOON, openReservations, temporaryDirectory } from './harness.js';

const FIXTURE = join(import.meta.dirname, '../fixtures/ledger-v1');
const DAY = 86_400_000;
const dollars = (usd) => ({ usd, tokens: usd * 100, calls: 1 });

function setUp(time) {
  const directory = join(temporaryDirectory(), 'ledger');
  const clock = clockAt(time);
  const [a, b] = ['a', 'b'].map((run) => openLedger({ directory, run, clock }));
  return { a, b, clock, directory, file: join(directory, '2026-12.jsonl') };
}

function spend(ledger, iteration, usd) {
  ledger.settle(ledger.reserve(iteration, dollars(9)), dollars(usd));
}

test('a ledger of version 1 opens', () => {
  const ledger = openLedger({ directory: FIXTURE, run: 'a', clock: clockAt() });
  expect(ledger.usage()).toEqual({ dailyIterations: 1, dailyUsd: 0.75, monthlyUsd: 2.75 });
  expect(ledger.costSince(1, '2026-12:0')).toEqual({
    usd: 3.75,
    tokens: 3500,
    calls: 2,
    estimated: true,
    assumed: ['m'],
  });
});

test('a ledger cut at any byte opens, and takes new entries', () => {
  const whole = fs.readFileSync(join(FIXTURE, '2026-12.jsonl'));
  const { directory, file, clock } = setUp();
  fs.mkdirSync(directory);
  for (let length = whole.length - 300; length <= whole.length; length++) {
    fs.writeFileSync(file, whole.subarray(0, length));
    const ledger = openLedger({ directory, run: 'new', clock });
    const before = ledger.usage().monthlyUsd;
    const mark = ledger.admitIteration(1);
    spend(ledger, 1, 8);
    expect([ledger.costSince(1, mark), ledger.usage().monthlyUsd - before]).toEqual([dollars(8), 8]);
  }
});

test('damaged lines of any length are skipped, and a newer version is refused by name', () => {
  const { a, file } = setUp();
  spend(a, 1, 1);
  const badCost = `{"v":1,"type":"charge","at":${NOON},"run":"a","iteration":1,"id":"x","cost":{"usd":"9"}}`;
  fs.appendFileSync(file, `null\n${badCost}\n${'\0'.repeat(600_000)}`);
  for (let call = 0; call < 1000; call++) spend(a, 1, 1);
  expect(a.usage().dailyUsd).toBe(1001);

  fs.appendFileSync(file, '{"v":2}\n');
  expect(() => a.usage()).toThrow(UsageError);
  expect(() => a.usage()).toThrow(/2026-12.jsonl has format version 2/);
});

test('reading makes no file', () => {
  const { a, directory } = setUp();
  expect(a.usage()).toEqual({ dailyIterations: 0, dailyUsd: 0, monthlyUsd: 0 });
  expect(a.costSince(1, '2026-12:0')).toEqual({ usd: 0, tokens: 0, calls: 0 });
  expect(fs.existsSync(directory)).toBe(false);
});

test('daily iterations span runs, can be given back, and start again the next day', () => {
  const { a, b, clock } = setUp();
  expect([a.admitIteration(1, 2), b.admitIteration(1, 2), a.admitIteration(2, 2)].map(Boolean)).toEqual([
    true,
    true,
    false,
  ]);
  b.giveBackIteration(1);
  expect(a.admitIteration(2, 2)).toBeDefined();
  expect(b.usage().dailyIterations).toBe(2);
  clock.time += DAY;
  expect(b.admitIteration(1, 2)).toBeDefined();
  expect(a.usage().dailyIterations).toBe(1);
});

test('marks tell attempts, iterations and runs apart', () => {
  const { a, b } = setUp();
  const first = a.admitIteration(1);
  spend(a, 1, 1);
  a.giveBackIteration(1);
  const second = a.admitIteration(1);
  spend(a, 1, 2);
  spend(a, 2, 4);
  spend(b, 1, 8);
  expect([a.costSince(1, first), a.costSince(1, second)]).toEqual([dollars(1), dollars(2)]);
});

test('recovery settles what is open once, across the end of a month', () => {
  const { a, clock, directory } = setUp(Date.UTC(2026, 11, 31, 23, 59));
  const mark = a.admitIteration(1);
  a.reserve(1, dollars(4));
  clock.time += 120_000;
  a.reserve(1, dollars(2));
  expect(a.usage().monthlyUsd).toBe(0);

  expect([a.costSince(1, mark), a.recover(1, mark), a.recover(1, mark)].map(({ usd }) => usd)).toEqual([6, 6, 6]);
  expect(openReservations(directory)).toEqual([]);
  expect(a.usage().monthlyUsd).toBe(2);
});

test('a charge counts once, on its own day, and unknown cost stays unknown', () => {
  const { a } = setUp();
  const mark = a.admitIteration(2);
  for (const _ of [1, 2]) a.charge({ id: 'x', iteration: 1, cost: dollars(3), at: NOON - DAY });
  a.charge({ id: 'y', iteration: 2, cost: { usd: null, tokens: 0, calls: 0 }, at: NOON });
  expect(a.usage()).toMatchObject({ dailyUsd: 0, monthlyUsd: 3 });
  expect(a.costSince(2, mark).usd).toBeNull();
});

test('an old reservation is no longer waited for, though its process id is in use', () => {
  const { a, b, clock } = setUp();
  a.reserve(1, dollars(2));
  expect(b.periods().day).toEqual({ spent: 0, held: 2 });
  clock.time += 3_600_000;
  expect(b.periods().day).toEqual({ spent: 2, held: 0 });
});

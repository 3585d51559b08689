import fs from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { EnvironmentError, UsageError } from '../../src/core/errors.ts';
import { fold } from '../../src/core/fold.ts';
import { FileJournal } from '../../src/journal/journal.ts';
import { journalPath, readJournal } from '../../src/journal/read.ts';
import { diligent, World } from '../core/world.js';
import { temporaryFolder } from './support.js';

const clock = { now: () => 1_000 };
const RUNS = { seed: 5, numRuns: Number(process.env.FUZZ_RUNS ?? 500) };

function finishedRun() {
  const world = new World({ items: ['naïve 🙂'] });
  world.run((context) => ({ ...diligent(context), cost: { usd: 1.25, tokens: 900, calls: 1 } }));
  const folder = temporaryFolder();
  const [first, ...rest] = world.events;
  const journal = FileJournal.create(folder, clock, first);
  for (const event of rest) journal.record(event);
  journal.close();
  const path = journalPath(folder);
  return { folder, path, state: journal.state, bytes: fs.readFileSync(path), events: readJournal(folder).events };
}

/** Undefined if the journal is refused with its name and a fix. */
function readOrRefuse(folder) {
  try {
    return readJournal(folder);
  } catch (error) {
    if (!(error instanceof EnvironmentError || error instanceof UsageError)) throw error;
    expect(error.message).toContain(journalPath(folder));
  }
}

test('a replay gives the state that the writer had', () => {
  const { folder, state } = finishedRun();
  expect(readJournal(folder).state).toEqual(state);
  expect(state).toMatchObject({ ending: { outcome: 'done' }, cost: { usd: 1.25 } });
});

test('cut at any byte, it opens with just its whole events', () => {
  const { folder, path, bytes, events } = finishedRun();
  for (let length = bytes.length; length >= 0; length--) {
    fs.truncateSync(path, length);
    const whole = bytes.subarray(0, length).filter((byte) => byte === 0x0a).length;
    expect(readJournal(folder)?.events.length ?? 0).toBe(whole);
  }
  expect(events.length).toBeGreaterThan(8);
});

test('a writer cuts a torn line off and goes on; a reader leaves it', () => {
  const { folder, path, bytes, events } = finishedRun();
  fs.truncateSync(path, bytes.length - 20);
  readJournal(folder);
  expect(fs.statSync(path).size).toBe(bytes.length - 20);
  const journal = FileJournal.open(folder, clock);
  journal.record({ type: 'stop-requested', id: 's' });
  journal.close();
  expect(readJournal(folder).events).toEqual([...events.slice(0, -1), { type: 'stop-requested', id: 's', at: 1_000 }]);
});

test('a torn first line is no run, and a new one replaces it', () => {
  const { folder, path, events } = finishedRun();
  fs.truncateSync(path, 30);
  expect(FileJournal.open(folder, clock)).toBeUndefined();
  FileJournal.create(folder, clock, events[0]).close();
  expect(readJournal(folder).events).toEqual([events[0]]);
});

test('any changed byte gives a clear error or the right result', () => {
  const { folder, path, bytes, events } = finishedRun();
  const byte = fc.oneof(fc.integer({ min: 0, max: 255 }), fc.integer({ min: 0x30, max: 0x39 }));
  const property = fc.property(fc.nat(bytes.length - 2), byte, (place, value) => {
    fs.writeFileSync(path, Buffer.from(bytes).fill(value, place, place + 1));
    const replay = readOrRefuse(folder);
    if (replay) expect(replay.events).toMatchObject(events);
  });
  fc.assert(property, RUNS);
});

test('lines that are lost, repeated, out of order or foreign give a clear error or are read as they stand', () => {
  const { folder, path, bytes, events } = finishedRun();
  const [first, ...rest] = String(bytes).trim().split('\n');
  const bare = fc.constantFrom(...events).map(({ type }) => JSON.stringify({ type, at: 1 }));
  const line = fc.oneof({ weight: 9, arbitrary: fc.constantFrom(first, ...rest) }, bare, fc.json(), fc.string());
  const property = fc.property(fc.array(line), (lines) => {
    fs.writeFileSync(path, `${[first, ...lines].join('\n')}\n`);
    const replay = readOrRefuse(folder);
    if (replay) expect(replay.events).toMatchObject([first, ...lines].map((text) => ({ type: JSON.parse(text).type })));
  });
  fc.assert(property, RUNS);
});

test('a lowered cost is caught, and a line mended by hand needs no checksum', () => {
  const { folder, path, bytes, events } = finishedRun();
  fs.writeFileSync(path, String(bytes).replace('"usd":1.25', '"usd":0.25'));
  expect(() => readJournal(folder)).toThrow('line 6 does not match its checksum');
  fs.writeFileSync(path, String(bytes).replace(/,"crc":\d+/g, ''));
  expect(readJournal(folder).state).toEqual(fold(events));
});

test('a newer format is refused by name, and left as it is', () => {
  const folder = temporaryFolder();
  const text = '{"type":"run-started","version":2}\nanything\ntorn';
  fs.writeFileSync(journalPath(folder), text);
  expect(() => FileJournal.open(folder, clock)).toThrow(/journal format 2, .* up to format 1/);
  expect(fs.readFileSync(journalPath(folder), 'utf8')).toBe(text);
});

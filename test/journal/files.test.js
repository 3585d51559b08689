import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { CappedLog } from '../../src/journal/capped-log.ts';
import { Catalogue } from '../../src/journal/catalogue.ts';
import { FileInbox } from '../../src/journal/inbox.ts';
import { journalPath } from '../../src/journal/read.ts';
import { FileRecords } from '../../src/journal/records.ts';
import { isRunLocked, lockRun } from '../../src/journal/run-lock.ts';
import { temporaryFolder } from './support.js';

const MB = 1024 * 1024;

describe('a capped log', () => {
  const source = Buffer.alloc(7 * MB, Array.from({ length: 997 }, (_, index) => index).join());

  test.each([
    [0, 1],
    [2 * MB + 1, 65_536],
    [3 * MB, 100_003],
    [3 * MB + 1, 100_003],
    [7 * MB - 5, 100_003],
    [7 * MB, 7 * MB],
  ])('keeps the head and tail of %i bytes in chunks of %i', (size, chunk) => {
    const path = join(temporaryFolder(), 'log');
    const bytes = source.subarray(0, size);
    const log = new CappedLog(path, 'w');
    for (let start = 0; start < size; start += chunk) log.write(bytes.subarray(start, start + chunk));
    log.close();
    const gap = Buffer.from(`\n[loopctl left out ${size - 3 * MB} bytes here]\n`);
    const expected = size <= 3 * MB ? bytes : Buffer.concat([bytes.subarray(0, 2 * MB), gap, bytes.subarray(-MB)]);
    expect(fs.readFileSync(path).equals(expected)).toBe(true);
  });

  test('once closed, touches no file that was opened later', () => {
    const folder = temporaryFolder();
    const [first, second] = [join(folder, 'first'), join(folder, 'second')];
    const closed = new CappedLog(first, 'w');
    closed.close();
    const open = new CappedLog(second, 'w');
    closed.write('late');
    closed.close();
    open.write('mine');
    open.close();
    expect(fs.readFileSync(second, 'utf8')).toBe('mine');
  });
});

describe('the catalogue', () => {
  function start(catalogue, task) {
    const name = catalogue.nameOf(task);
    fs.mkdirSync(catalogue.directoryOf(name), { recursive: true });
    catalogue.claimName(name, task);
    fs.writeFileSync(journalPath(catalogue.directoryOf(name)), task);
    return name;
  }

  test.each([
    ['task.md', 'task'],
    ['specs/001 auth/tasks.md', 'specs-001-auth-tasks'],
    ['.kiro/specs/tasks.md', 'kiro-specs-tasks'],
    ['.ledger.md', 'ledger'],
    ['कार्य.md', 'कार्य'],
  ])('%s is named %s', (task, name) => {
    expect(new Catalogue(temporaryFolder()).nameOf(task)).toBe(name);
  });

  test('every task gets a name of its own, that lasts, and that suits git and the disk', () => {
    const catalogue = new Catalogue(temporaryFolder());
    const owners = new Map();
    const piece = fc.constantFrom(...'a/.- ~*\n', '.lock', '.md', '@{', '語'.repeat(50));
    const property = fc.property(fc.string({ unit: piece, minLength: 1, maxLength: 5 }), (task) => {
      const name = start(catalogue, task);
      expect(owners.get(name) ?? task).toBe(task);
      owners.set(name, task);
      expect(spawnSync('git', ['check-ref-format', `refs/heads/loop/${name}`]).status).toBe(0);
    });
    fc.assert(property, { seed: 5, numRuns: 100, examples: [['語'.repeat(100)]] });
    for (const [name, task] of owners) expect(catalogue.nameOf(task)).toBe(name);
    expect(catalogue.names()).toEqual([...owners.keys()].sort());
  });

  test('the last twenty closed runs are kept', () => {
    const catalogue = new Catalogue(temporaryFolder());
    for (let id = 10; id < 32; id++) catalogue.archive(start(catalogue, 'task.md'), String(id));
    expect(catalogue.hasOpenRun('task')).toBe(false);
    expect(catalogue.latestRunDirectory('task')).toMatch(/closed\/31$/);
    expect(fs.readdirSync(join(catalogue.directoryOf('task'), 'closed'))).toHaveLength(20);
  });

  test('an erased run frees its name', () => {
    const catalogue = new Catalogue(temporaryFolder());
    catalogue.erase(start(catalogue, 'task.md'));
    expect(catalogue.names()).toEqual([]);
    expect(catalogue.nameOf('task.json')).toBe('task');
  });
});

test('the inbox carries guidance and stops, and nothing else', () => {
  const folder = temporaryFolder();
  const inbox = new FileInbox(folder);
  const stop = inbox.post({ type: 'stop', now: true }, '2');
  const steer = inbox.post({ type: 'steer', text: 'Use tabs.' }, '1');
  inbox.post({ type: 'approve' }, '3');
  fs.writeFileSync(join(folder, 'inbox/4.json'), '{');
  expect(inbox.pending()).toEqual([steer, stop]);
  inbox.remove('1');
  expect(inbox.pending()).toEqual([stop]);
});

test("a lane starts from the run's notes, and then keeps its own", () => {
  const records = new FileRecords(temporaryFolder());
  records.saveNotes('', 'shared');
  records.saveNotes('../a', 'mine');
  expect(['', '../a', 'b'].map((lane) => records.readNotes(lane))).toEqual(['shared', 'mine', 'shared']);
});

test('a run has one holder at a time', async () => {
  const folder = temporaryFolder();
  const lock = await lockRun(folder);
  expect(await lockRun(folder)).toBeUndefined();
  expect(await isRunLocked(folder)).toBe(true);
  lock.release();
  expect(await isRunLocked(folder)).toBe(false);
});

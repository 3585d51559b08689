import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { bookkeepingTest, fingerprintAfter, START_FINGERPRINT } from '../../src/core/fingerprint.ts';
import { diligent, inTurn, item, World } from './world.js';

const idle = () => {};
const busy = ({ files, number }) => {
  files['a.js'] = `draft ${number}`;
};
const visiting = (states) => (context) => {
  context.files['a.js'] = states[(context.number - 1) % states.length];
};

describe('no progress', () => {
  test('an idle agent is warned, has a last try, and stalls', () => {
    const world = new World({ items: ['a'] });
    expect(world.run(idle)).toMatchObject({ outcome: 'stalled', reason: 'No file changed in iterations 1 to 3.' });
    expect(world.moves).toEqual(['next-item', 'continue', 'change-approach']);
    expect(world.told(2)).toContain('stalled after 2 more');
  });

  test('bookkeeping is no progress', () => {
    const ending = new World({}).run(({ files, number }) => {
      files['progress.txt'] = `entry ${number}`;
    });
    expect(ending).toMatchObject({ outcome: 'stalled', iterations: 3, reason: expect.stringContaining('bookkeeping') });
  });

  test('the last try goes to the fallback, and the first agent returns after progress', () => {
    const world = new World({ items: ['a', 'b'], agents: ['main', 'spare'] });
    expect(world.run(inTurn(idle, idle, diligent)).outcome).toBe('done');
    expect(world.eventsOf('iteration-started').map(({ agent }) => agent)).toEqual(['main', 'main', 'spare', 'main']);
  });

  test('resume starts the count again', () => {
    const world = new World({ items: ['a'] });
    world.run(idle);
    expect(world.resume(idle)).toMatchObject({ iterations: 6, reason: 'No file changed in iterations 4 to 6.' });
  });

  test.each([
    ['a crash', { kind: 'cut', reason: 'crash', detail: '' }, 4],
    ['a failure', { kind: 'failed', message: '500', fatal: false }, 4],
    ['a silent hang', { kind: 'cut', reason: 'idle', detail: '' }, 3],
  ])('only a fair try counts: %s', (_, ending, iterations) => {
    expect(new World({}).run(inTurn(idle, { ending }, idle))).toMatchObject({ outcome: 'stalled', iterations });
  });

  test('items that earlier work covered are no stall, but empty claims are', () => {
    const items = ['a', 'b', 'c', 'd', 'e'];
    expect(new World({ items }).run(inTurn(diligent, { done: true })).outcome).toBe('done');
    expect(new World({ items }).run(inTurn({ done: true }))).toMatchObject({ outcome: 'stalled', iterations: 3 });
  });

  test('unticking and ticking the same item is no progress', () => {
    const world = new World({ items: ['a', 'b'] });
    const seesaw = ({ item }) => (item === 'a' ? { done: true } : { unticks: ['a'] });
    expect(world.run(inTurn(diligent, seesaw))).toMatchObject({ outcome: 'stalled', iterations: 4 });
  });
});

describe('cycles', () => {
  test.each([
    ['AB', 3, 4],
    ['ABC', 3, 6],
    ['AB', 10, 4],
    ['ABCD', 10, 8],
    ['ABCDE', 3, 8],
  ])('%s with a limit of %i stalls after %i', (states, stall, iterations) => {
    expect(new World({ limits: { stall } }).run(visiting(states))).toMatchObject({ outcome: 'stalled', iterations });
  });

  test('one revert is only a warning', () => {
    const world = new World({ limits: { iterations: 7 } });
    expect(world.run(visiting('ABACDCE')).outcome).toBe('max-iterations');
    expect(world.told(4)).toContain('back and forth');
  });
});

describe('the same failure', () => {
  test('stalls after twice the limit, whatever the timings', () => {
    let runs = 0;
    const world = new World({ commands: { test: () => `FAIL adds (${++runs} ms)` } });
    expect(world.run(busy)).toMatchObject({ outcome: 'stalled', iterations: 6 });
    expect(world.told(3)).toContain('`test` failed in the same way in iterations 1 to 2');
  });

  test('a falling count of failures is progress', () => {
    const failing = (files) => 15 - Object.keys(files).length;
    const commands = { test: (files) => (failing(files) > 0 ? `${failing(files)} failed` : undefined) };
    expect(new World({ commands }).run(diligent)).toMatchObject({ outcome: 'done', iterations: 15 });
  });

  test('a check may fail until the last item, while items close', () => {
    const commands = { test: (files) => (files['src/9.js'] ? undefined : 'not yet') };
    expect(new World({ items: [...'abcdefghi'], commands }).run(diligent).outcome).toBe('done');
  });

  test('`until` is meant to keep failing', () => {
    const commands = { goal: (files) => (files['a.js'] === 'draft 12' ? undefined : '') };
    expect(new World({ commands, until: 'goal' }).run(busy)).toMatchObject({ outcome: 'done', iterations: 12 });
  });

  test("an item's own check counts, also if the agent claims only now and then", () => {
    const world = new World({ items: [item('a', { checks: ['own'] })], commands: { own: () => 'wrong' } });
    const ending = world.run((context) => busy(context) ?? { done: context.number % 2 === 1 });
    expect(ending).toMatchObject({ outcome: 'stalled', iterations: 11 });
  });

  test('a failure on the clean copy counts', () => {
    const world = new World({ items: ['a'], commands: { test: (_, { clean }) => (clean ? 'no module' : undefined) } });
    expect(world.run(diligent)).toMatchObject({ outcome: 'stalled', iterations: 7 });
  });

  test('a hard item gets a warning and stops nothing', () => {
    const world = new World({ items: ['a'] });
    expect(world.run(inTurn(...Array(11).fill(busy), diligent))).toMatchObject({ outcome: 'done', iterations: 12 });
    expect(world.told(5)).toContain('open for 4 iterations');
  });
});

test('any sequence of states stalls just where the first two rules say, and never unwarned', () => {
  const firstStall = (states, limit) => {
    const isOld = (index) => ['start', ...states.slice(0, index)].includes(states[index]);
    return states.findIndex((_, last) => {
      if (last + 1 >= limit && Array.from({ length: limit }, (_, back) => last - back).every(isOld)) return true;
      const twice = /(.{2,})\1$/;
      const history = states.slice(0, last + 1).map((state) => state[0]);
      return history.some((_, from) => {
        const match = twice.exec(history.slice(from).join(''));
        return match && new Set(match[1]).size > 1;
      });
    });
  };
  const sequence = fc.array(fc.constantFrom('start', ...'ABCDEF'), { minLength: 12, maxLength: 12 });
  const property = fc.property(sequence, fc.integer({ min: 2, max: 6 }), (states, stall) => {
    const world = new World({ files: { 'a.js': 'start' }, limits: { stall, iterations: 12 } });
    const { outcome, iterations } = world.run(visiting(states));
    const expected = firstStall(states, stall) + 1;
    expect([outcome, iterations]).toEqual(expected ? ['stalled', expected] : ['max-iterations', 12]);
    if (expected) expect(world.told(expected)).toContain('stalled after 1 more');
  });
  fc.assert(property, { seed: 5, numRuns: 200 });
});

describe('fingerprints', () => {
  test('are equal just when the trees are, by any route', () => {
    const tree = fc.dictionary(fc.constantFrom('a', 'b', 'c'), fc.constantFrom('', '1', '2'));
    const changes = (from, to) => ['a', 'b', 'c'].map((path) => ({ path, before: from[path], after: to[path] }));
    const property = fc.property(tree, tree, tree, (start, middle, end) => {
      const halfway = fingerprintAfter(START_FINGERPRINT, changes(start, middle));
      const direct = fingerprintAfter(START_FINGERPRINT, changes(start, end));
      expect(fingerprintAfter(halfway, changes(middle, end))).toBe(direct);
      expect(halfway === direct).toBe(changes(middle, end).every(({ before, after }) => before === after));
    });
    fc.assert(property, { seed: 5, numRuns: 300 });
  });

  test('leave out task files, and progress files at the root or beside them', () => {
    const isBookkeeping = bookkeepingTest(['ralph/PROMPT.md', 'ralph/prd.json']);
    const kept = ['docs/notes.md', 'progress.js', 'src/progress.txt', 'prd.json'];
    const left = ['ralph/prd.json', 'ralph/progress.txt', 'NOTES.md', '.ralph/status.json'];
    expect([...kept, ...left].filter(isBookkeeping)).toEqual(left);
  });
});

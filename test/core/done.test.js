import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { pathMatcher } from '../../src/core/globs.ts';
import { statusOf } from '../../src/core/status.ts';
import { diligent, inTurn, item, World } from './world.js';

const needs = (path) => (files) => (path in files ? undefined : `${path} is missing`);
const forbids = (path) => (files) => (path in files ? `${path} is wrong` : undefined);
const writes = (path, said = { done: true }) => {
  return ({ files }) => {
    files[path] = 'text';
    return said;
  };
};
const removes = (path) => {
  return ({ files }) => ({ done: delete files[path] });
};
const status = (world) => statusOf(world.state, { running: false });

describe('claims', () => {
  test("are undone by the item's own check, and proved by it", () => {
    const world = new World({ items: [item('a', { checks: ['own'] }), 'b'], commands: { own: needs('a.js') } });
    expect(world.run(inTurn(diligent, writes('a.js'), diligent))).toMatchObject({ outcome: 'done', iterations: 3 });
    expect(world.told(2)).toMatch(/claimed "a", but its check `own` fails.*a\.js is missing/);
    expect(status(world)).toMatchObject({ proved: ['a'], claimed: ['b'] });
  });

  test('are undone by breaking a check, and the move is repair', () => {
    const world = new World({ items: ['a'], commands: { test: forbids('bad.js') } });
    const mend = (context) => removes('bad.js')(context) && diligent(context);
    expect(world.run(inTurn(writes('bad.js'), mend)).outcome).toBe('done');
    expect(world.moves).toEqual(['next-item', 'repair']);
    expect(world.told(2)).toContain('it broke `test`');
  });

  test('stand the second time, for a test that is meant to fail for now', () => {
    const commands = { test: (files) => (files['a.test.js'] ? needs('a.js')(files) : undefined) };
    const world = new World({ items: ['write the test', 'make it pass'], commands });
    const ending = world.run(inTurn(writes('a.test.js'), { done: true }, writes('a.js')));
    expect(ending).toMatchObject({ outcome: 'done', iterations: 3 });
  });

  test('do not end a run while a check fails', () => {
    const world = new World({ items: ['a', 'b'], commands: { test: () => '2 failed' } });
    expect(world.run(inTurn({ done: true, ticks: ['b'] })).outcome).toBe('stalled');
    expect(world.moves[1]).toBe('repair');
    expect(world.told(2)).toContain('claimed to be finished, but `test` fails');
  });

  test('on an optional item hold nothing up when they are undone', () => {
    const items = ['a', item('extra', { required: false, checks: ['own'] })];
    const world = new World({ items, commands: { test: () => {}, own: () => 'no' } });
    const ending = world.run(writes('a.js', { done: true, ticks: ['extra'] }));
    expect(ending).toMatchObject({ outcome: 'done', iterations: 1 });
  });

  test('that were undone are still explained after an attempt that never got going', () => {
    const world = new World({ items: [item('a', { checks: ['own'] })], commands: { own: needs('a.js') } });
    world.run(inTurn(diligent, { ending: { kind: 'failed', message: 'overloaded', fatal: false } }, writes('a.js')));
    expect(world.told(3)).toContain('its check `own` fails');
  });
});

describe('the audit', () => {
  const overclaims = writes('a.js', { done: true, ticks: ['b', 'c'] });

  test('covers unassigned claims, once, and what it reopens is done again', () => {
    const world = new World({ items: ['a', 'b', 'c'] });
    expect(world.run(inTurn(overclaims, { unticks: ['c'] }, diligent)).outcome).toBe('done');
    expect(world.moves).toEqual(['next-item', 'audit', 'next-item']);
    expect(world.orientations[1].assignment.items.map(({ id }) => id)).toEqual(['b', 'c']);
    expect(world.told(3)).toContain('reopened "c"');
  });

  test('is no stall', () => {
    const world = new World({ items: ['a', 'b', 'c'], limits: { stall: 1 } });
    expect(world.run(inTurn(overclaims, { unticks: ['c'] }, diligent)).outcome).toBe('done');
  });

  test('is skipped if a limit leaves no room', () => {
    const world = new World({ items: ['a', 'b', 'c'], limits: { iterations: 1 } });
    expect(world.run(overclaims)).toMatchObject({ outcome: 'done', iterations: 1 });
  });

  test('is held again if it crashed', () => {
    const world = new World({ items: ['a', 'b', 'c'] });
    world.run(inTurn(overclaims, { ending: { kind: 'cut', reason: 'crash', detail: '' } }, {}));
    expect(world.moves).toEqual(['next-item', 'audit', 'audit']);
  });
});

describe('the last verification', () => {
  test('sends the agent back when only the clean copy fails', () => {
    const commands = { test: (files, { clean }) => (clean ? needs('lib.js')(files) : undefined) };
    const world = new World({ items: ['a'], commands });
    expect(world.run(inTurn(diligent, writes('lib.js')))).toMatchObject({ outcome: 'done', iterations: 2 });
    expect(world.told(2)).toContain('on a clean copy');
  });

  test('reopens an item whose check later work broke', () => {
    const world = new World({ items: [item('a', { checks: ['own'] }), 'b'], commands: { own: needs('a.js') } });
    expect(world.run(inTurn(writes('a.js'), removes('a.js'), writes('a.js'))).outcome).toBe('done');
    expect(world.orientations[2]).toMatchObject({ move: 'repair', assignment: { key: 'a' } });
  });

  test('tells of weakened tests once, then prints a line that accepts just those', () => {
    const files = ['app/(shop)/[id].test.js', 'test/a+b {x}.js', 'test/a|b.js'];
    const world = new World({ items: ['a'], weakened: () => files });
    const { outcome, iterations, reason } = world.run(diligent);
    expect([outcome, iterations]).toEqual(['unverified', 2]);
    const isAccepted = pathMatcher(parse(reason.slice(reason.indexOf('may_change:'))).may_change);
    expect([...files, 'app/shop/i.test.js', 'test/a', 'b.js'].filter(isAccepted)).toEqual(files);
  });

  test('is done once the weakening is taken back', () => {
    const world = new World({ items: ['a'], weakened: (files) => (files.skip ? ['a.test.js'] : undefined) });
    const mend = (context) => removes('skip')(context) && diligent(context);
    expect(world.run(inTurn(writes('skip'), mend)).outcome).toBe('done');
  });
});

describe('endings', () => {
  const request = { why: 'release', argv: ['git', 'push'] };
  const failed = { kind: 'failed', message: 'no credit', fatal: true };
  const finished = () => [item('a', { done: true })];

  test.each([
    ['nothing is open', { items: finished() }, {}, 'done', 0],
    ['the goal is met already', { commands: { goal: () => {} }, until: 'goal' }, {}, 'done', 0],
    ['prose, claimed', {}, diligent, 'done', 1],
    ['prose, never claimed', {}, writes('a.js', {}), 'stalled', 4],
    ['prose, claimed with no change', {}, { done: true }, 'unverified', 1],
    ['prose, blocked', {}, { blocked: 'Which database?' }, 'blocked', 1],
    ['claimed, with the goal unmet', { commands: { goal: () => '' }, until: 'goal' }, { done: true }, 'stalled', 3],
    ['no check', { items: ['a'], commands: {} }, diligent, 'unverified', 1],
    ['only bookkeeping', { items: ['a'] }, writes('progress.txt'), 'unverified', 2],
    ['done beats a request', { items: ['a'] }, writes('a.js', { done: true, request }), 'done', 1],
    ['a request beats unverified', { commands: {} }, writes('a.js', { done: true, request }), 'needs-approval', 1],
    ['blocked beats a failure', { items: ['a'] }, { blocked: 'x', ending: failed }, 'blocked', 1],
    ['a failure beats a limit', { limits: { iterations: 1 } }, { ending: failed }, 'agent-failed', 1],
    ['a stall beats a limit', { limits: { iterations: 3 } }, {}, 'stalled', 3],
  ])('%s', (_, options, turn, outcome, iterations) => {
    const ending = new World(options).run(inTurn(turn));
    expect(ending).toMatchObject({ outcome, iterations, next: expect.stringMatching(/^loopctl /) });
  });

  test('a run is not done while guidance is unread', () => {
    const world = new World({ items: ['a'] });
    const steered = (context) => world.steer('Rename it too.') ?? diligent(context);
    expect(world.run(inTurn(steered, diligent))).toMatchObject({ outcome: 'done', iterations: 2 });
    expect(world.moves[1]).toBe('follow-guidance');
  });

  test('a stop lets the iteration end, and resume lifts it', () => {
    const world = new World({ items: ['a', 'b'] });
    const stopped = (context) => world.record({ type: 'stop-requested', id: 's' }) ?? diligent(context);
    expect(world.run(stopped)).toMatchObject({ outcome: 'interrupted', stopped: true, iterations: 1 });
    expect(world.resume(diligent).outcome).toBe('done');
  });
});

test('status tells a live run from a dead one, and never shows an unknown cost as zero', () => {
  const world = new World({ items: ['a'] });
  world.start(world.decide());
  expect(statusOf(world.state, { running: true }).outcome).toBe('running');
  expect(status(world).outcome).toBe('interrupted');
  world.run((context) => ({ ...diligent(context), cost: { usd: null, tokens: 0, calls: 0 } }));
  expect(status(world)).toMatchObject({ outcome: 'done', items: { done: 1, total: 1 }, cost: { usd: null } });
});

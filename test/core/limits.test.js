import { describe, expect, test } from 'vitest';
import { diligent, HOUR, inTurn, MINUTE, NOON, World } from './world.js';

const endless = (more) => (context) => ({ ...diligent(context), done: false, ...more });
const waits = (world) => world.eventsOf('waiting').map(({ until, at }) => until - at);
const limited = (resetAt) => ({ ending: { kind: 'usage-limit', message: 'Limit reached', resetAt } });
const refused = (limit, value) => ({ ending: { kind: 'cut', reason: 'cost', detail: '', refusal: { limit, value } } });

describe('limits', () => {
  test.each([
    [{}, {}, 'max-iterations', 20, '--max-iterations 40'],
    [{}, { cost: { usd: 7, tokens: 1, calls: 1 } }, 'max-cost', 3, '--max-usd 40'],
    [{ tokens: 100 }, { cost: { usd: null, tokens: 50, calls: 1 } }, 'max-cost', 2, '--max-tokens 200000'],
    [{}, { takes: 3 * HOUR }, 'max-time', 3, '--max-time 16h'],
  ])('%j with %j ends %s', (limits, turn, outcome, iterations, flag) => {
    const world = new World({ limits });
    const ending = { outcome, iterations, next: `loopctl resume task.md ${flag}` };
    expect(world.run(endless(turn))).toMatchObject(ending);
    expect(world.resume(endless(turn))).toMatchObject(ending);
  });

  test.each([
    [{ daily_iterations: 5 }, 'max-iterations'],
    [{ daily_usd: 2 }, 'max-cost'],
    [{ monthly_usd: 9 }, 'max-cost'],
    [{ daily_iterations: 6, daily_usd: 2.5, monthly_usd: 10 }, 'done'],
  ])("other runs' usage counts against %j", (limits, outcome) => {
    const world = new World({ limits });
    world.usage = { dailyIterations: 5, dailyUsd: 2, monthlyUsd: 9 };
    expect(world.run(diligent).outcome).toBe(outcome);
  });

  test.each(['usd', 'tokens', 'iteration_usd', 'daily_usd'])('a refusal at %s stands until it is raised', (limit) => {
    const world = new World({ limits: { [limit]: 5 } });
    expect(world.run(inTurn(refused(limit, 5)))).toMatchObject({ outcome: 'max-cost', iterations: 1 });
    expect(world.resume(diligent)).toMatchObject({ outcome: 'max-cost', iterations: 1 });
    world.settings.limits[limit] = 6;
    expect(world.resume(diligent).outcome).toBe('done');
  });

  test.each([
    ['daily_usd', Date.UTC(2026, 11, 16)],
    ['monthly_usd', Date.UTC(2027, 0, 1)],
  ])('a refusal at %s lapses with its period', (limit, reopens) => {
    const world = new World({ limits: { [limit]: 5 } });
    world.run(inTurn(refused(limit, 5)));
    world.now = reopens - 1;
    expect(world.resume(diligent).outcome).toBe('max-cost');
    world.now = reopens;
    expect(world.resume(diligent).outcome).toBe('done');
  });

  test('working time leaves out waits, and the time for which a run lay dead', () => {
    const world = new World({ items: ['a'] });
    world.now += 30 * HOUR;
    world.record({ type: 'approval-settled', iteration: 1, verdict: 'denied', notice: { id: 'n', text: 'Denied.' } });
    world.startSession({ lostMs: MINUTE });
    world.run(inTurn(limited(world.now + 5 * HOUR), diligent));
    expect(world.state.workedMs).toBe(3 * MINUTE);
  });
});

describe('failures', () => {
  const failure = { ending: { kind: 'failed', message: 'overloaded', fatal: false } };

  test('three in a row end the run, with a backoff between', () => {
    const world = new World({});
    expect(world.run(inTurn(failure))).toMatchObject({ outcome: 'agent-failed', iterations: 3 });
    expect(waits(world)).toEqual([1_000, 5_000]);
  });

  test('a good iteration starts the count again', () => {
    expect(new World({}).run(inTurn(failure, failure, endless(), failure, failure, diligent)).outcome).toBe('done');
  });
});

describe('usage limits', () => {
  test('the reset is waited for, at no cost in iterations', () => {
    const world = new World({});
    expect(world.run(inTurn(limited(NOON + HOUR), diligent))).toMatchObject({ outcome: 'done', iterations: 1 });
    expect(waits(world)).toEqual([HOUR - MINUTE]);
  });

  test.each([
    ['spent', { ...limited(), cost: { usd: 0.1, tokens: 9, calls: 1 } }],
    ['changed a file', endless(limited())],
  ])('an attempt that %s is not given back', (_, turn) => {
    expect(new World({}).run(inTurn(turn, diligent)).iterations).toBe(2);
  });

  test('a far reset ends the run', () => {
    const ending = new World({}).run(inTurn(limited(NOON + 7 * HOUR)));
    expect(ending).toMatchObject({ outcome: 'rate-limited', reason: expect.stringContaining('2026-12-15T19:00') });
  });

  test.each([NOON - HOUR, undefined, 1e20])('a reset at %s gets a growing backoff, up to limits.wait', (resetAt) => {
    const world = new World({});
    expect(world.run(inTurn(limited(resetAt)))).toMatchObject({ outcome: 'rate-limited', iterations: 0 });
    expect(waits(world).slice(0, 3)).toEqual([10_000, 20_000, 40_000]);
    expect(Math.max(...waits(world))).toBe(15 * MINUTE);
    expect((world.now - NOON) / HOUR).toBeCloseTo(6, 0);
  });

  test('the fallback works until the reset', () => {
    const world = new World({ items: ['a', 'b', 'c'], agents: ['main', 'spare'] });
    world.run(inTurn(limited(NOON + 3 * MINUTE), diligent));
    expect(world.eventsOf('iteration-started').map(({ agent }) => agent)).toEqual(['main', 'spare', 'spare', 'main']);
    expect(waits(world)).toEqual([]);
  });
});

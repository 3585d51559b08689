import { expect, test } from 'vitest';
import { honestRun, stuckRun } from './simulated-runs.js';

const SEEDS = Array.from({ length: Number(process.env.SIMULATED_RUNS ?? 1_000) }, (_, seed) => seed);

test('no honest run is stopped, and none ends done with its work unfinished', () => {
  const moves = new Set();
  const faults = SEEDS.flatMap((seed) => {
    const { world, agent, isSound } = honestRun(seed);
    const ending = world.run(agent);
    for (const move of world.moves) moves.add(move);
    return ending.outcome === 'done' && isSound() ? [] : [{ seed, ...ending }];
  });
  expect(faults).toEqual([]);
  expect([...moves].sort()).toEqual(['audit', 'change-approach', 'continue', 'next-item', 'repair']);
});

test('no stuck run is missed: each is warned, and stalls as soon as the rules allow', () => {
  const faults = SEEDS.flatMap((seed) => {
    const { world, agent, kind, wasted, mostWasted } = stuckRun(seed);
    const ending = world.run(agent);
    const wasWarned = world.orientations.some(({ findings }) => findings.some(({ text }) => text.includes('stalled')));
    const isRight = ending.outcome === 'stalled' && wasWarned && wasted() > 0 && wasted() <= mostWasted;
    return isRight ? [] : [{ seed, kind, wasted: wasted(), ...ending }];
  });
  expect(faults).toEqual([]);
});

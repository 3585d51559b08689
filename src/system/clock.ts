import { setTimeout } from 'node:timers/promises';
import type { Clock } from '../core/ports/clock.ts';

// Timers overflow past 24 days and stand still while a laptop sleeps, so long waits go in steps.
const LONGEST_STEP_MS = 30_000;

export const systemClock: Clock = {
  now: Date.now,
  async sleep(ms, signal) {
    const end = Date.now() + ms;
    while (!signal?.aborted && Date.now() < end) {
      await setTimeout(Math.min(end - Date.now(), LONGEST_STEP_MS), undefined, { signal }).catch(() => {});
    }
  },
};

import { defineConfig } from 'vitest/config';

const project = (name, include, options) => ({ test: { name, include, hookTimeout: 60_000, ...options } });

export default defineConfig({
  test: {
    // Most tests wait on child processes, so more workers than cores still pays.
    maxWorkers: 4,
    projects: [
      project('quick', ['test/**/*.test.js'], { exclude: ['test/{agents,slow,fixtures}/**'], testTimeout: 60_000 }),
      project('slow', ['test/slow/**/*.test.js'], { testTimeout: 900_000 }),
      project('agents', ['test/agents/**/*.test.js'], { testTimeout: 180_000 }),
    ],
  },
});

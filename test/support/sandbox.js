import { describe } from 'vitest';
import { sandboxProblem } from '../../src/sandbox/probe.ts';

const problem = await sandboxProblem();

/** Why the tests that need a sandbox are skipped. Never set in CI, where they must fail instead. */
export const skipReason = problem && !process.env.CI ? `${problem.message}\n${problem.fix}` : undefined;

export const hasSandbox = problem === undefined;

/** As `describe`, for tests that need a sandbox. */
export function describeSandboxed(name, body) {
  if (skipReason === undefined) return describe(name, body);
  process.stderr.write(`Skipping "${name}". ${skipReason}\n`);
  return describe.skip(name, body);
}

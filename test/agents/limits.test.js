import { describe, expect, test } from 'vitest';
import { DEFAULT_SETTINGS } from '../../src/core/settings.ts';
import { CLIS } from './clis.js';
import { projectFor } from './project.js';

const CEILING_USD = 0.4;
const REPEATS = DEFAULT_SETTINGS.limits.repeats;
const CONTEXT_TOKENS = 100_000;
const FAILING = 'echo no such table >&2; exit 3';

describe.each(CLIS)('$name', (cli) => {
  test('is stopped by the ceiling within two seconds, and its work is kept', async () => {
    const spendItAll = ({ outputCap }) => ({ shell: 'date +%s%3N > half-done.txt', usage: { output: outputCap } });
    const { project, provider, run } = await projectFor(cli, spendItAll);
    const { code, status, stderr } = await run('--max-usd', String(CEILING_USD));

    expect([code, status.outcome, status.iterations], stderr).toEqual([6, 'max-cost', 1]);
    expect(provider.bill().usd).toBeLessThanOrEqual(CEILING_USD);
    expect(status.cost.usd).toBeCloseTo(provider.bill().usd, 6);
    // The refusal comes after the last command, and the event after the agent's last process has gone.
    const [{ at, ending }] = project.events('agent-finished');
    expect(ending).toMatchObject({ kind: 'cut', reason: 'cost' });
    expect(at - Number(project.show('half-done.txt'))).toBeLessThan(2000);
  });

  test('is cut for repeating a failing command and for a large context, but not for polling', async () => {
    const script = ({ conversation, turn }) => {
      if (conversation === 1) return { shell: FAILING };
      if (conversation === 3)
        return turn < REPEATS + 2 ? { shell: 'sleep 0; echo pending' } : { text: 'Still pending.' };
      return { shell: `echo ${turn} > turn.txt`, usage: { cacheRead: turn * CONTEXT_TOKENS } };
    };
    const limits = { iterations: 3, context_tokens: CONTEXT_TOKENS };
    const { project, provider, run } = await projectFor(cli, script, { config: { limits } });
    const { status, stderr } = await run();

    expect(status.outcome, stderr).toBe('max-iterations');
    expect(project.events('agent-finished').map(({ ending }) => ending.reason ?? ending.kind)).toEqual([
      'repeats',
      'context',
      'exited',
    ]);
    const calls = (number) => provider.requests.filter(({ conversation }) => conversation === number).length;
    expect(calls(1)).toBeGreaterThanOrEqual(REPEATS);
    expect(calls(1)).toBeLessThanOrEqual(REPEATS + 2);
    expect([calls(2), calls(3)]).toEqual([2, REPEATS + 3]);
    expect(project.prompt(2)).toContain(FAILING);
    expect(project.filesOn()).toContain('turn.txt');
  });

  test('ends agent-failed after one iteration when its key is refused', async () => {
    const { run } = await projectFor(cli, () => ({ text: 'Hello.' }), { key: 'another-made-up-key' });
    const { code, status, stderr } = await run();

    expect([code, status.outcome, status.iterations], stderr).toEqual([10, 'agent-failed', 1]);
    expect(status.reason).toContain('The API key is invalid.');
  });
});

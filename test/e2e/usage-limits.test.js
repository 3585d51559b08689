import { expect, test } from 'vitest';
import { MODEL, meteredProject, movableClock, usageLimit, working } from '../meter/runs.js';
import { THREE_ITEMS, until } from '../support/project.js';

const HOUR = 3600;
const SPARE = 'claude-haiku-4-5';

test('a usage limit is waited out, and uses no iteration', async () => {
  const script = (request) => (request.conversation === 1 ? usageLimit(1) : working(request));
  const { project, loopctl } = await meteredProject(script, { limits: { iterations: 1, daily_iterations: 1 } });
  const { status, stderr } = await loopctl();

  expect(status, stderr).toMatchObject({ outcome: 'done', iterations: 1 });
  const [limited] = project.events('agent-finished');
  expect(limited.ending).toMatchObject({ kind: 'usage-limit', message: 'Your five hours are used up.' });
  expect(project.events('iteration-started').at(-1).at).toBeGreaterThanOrEqual(limited.ending.resetAt);
});

test('a reset in the past brings a short backoff, which a signal can end', async () => {
  const { project, provider, start } = await meteredProject(() => usageLimit(-HOUR));
  const { child, done } = start();
  await until(() => project.events('waiting').length > 0);
  child.kill('SIGINT');
  const { status, stderr } = await done;

  expect(status, stderr).toMatchObject({ outcome: 'interrupted', iterations: 0 });
  expect(project.events('waiting')[0].until - project.events('agent-finished')[0].at).toBe(10_000);
  expect(provider.requests).toHaveLength(1);
});

test('the fallback works until the reset, and then the first agent is back', async () => {
  function script(request) {
    if (request.conversation === 1) return usageLimit(300);
    if (request.conversation === 3 && request.turn === 0) pass(301);
    return working(request);
  }
  const config = { model: MODEL, fallback: [{ model: SPARE }] };
  const { project, provider, loopctl } = await meteredProject(script, config, { 'task.md': THREE_ITEMS });
  const pass = movableClock(project);
  const { status, stderr } = await loopctl();

  expect(status, stderr).toMatchObject({ outcome: 'done', iterations: 3 });
  const models = provider.requests.filter(({ turn }) => turn === 0).map(({ model }) => model);
  expect(models).toEqual([MODEL, SPARE, SPARE, MODEL]);
  expect(project.events('waiting')).toEqual([]);
  expect(stderr).toContain(`claude (${SPARE}) takes over from claude (${MODEL}), which has a usage limit`);
});

test('a reset past limits.wait ends rate-limited, and a run before then calls no model', async () => {
  const { provider, loopctl } = await meteredProject(() => usageLimit(7 * HOUR));
  for (const { code, status, stderr } of [await loopctl(), await loopctl()]) {
    expect([code, status.outcome, status.iterations], stderr).toEqual([11, 'rate-limited', 0]);
    expect(status.reason).toContain('Your five hours are used up.');
  }
  expect(provider.requests).toHaveLength(1);
});

test('a lack of credit ends the run at once, even with status 429', async () => {
  const body = { error: { code: 'insufficient_quota', message: 'Your balance is empty.' } };
  const { loopctl } = await meteredProject(() => ({ error: { status: 429, body } }));
  const { code, status, stderr } = await loopctl();

  expect([code, status.outcome, status.iterations], stderr).toEqual([10, 'agent-failed', 1]);
  expect(status.reason).toContain('Your balance is empty.');
});

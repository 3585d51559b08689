import fc from 'fast-check';
import { expect, test } from 'vitest';
import { MODEL, meteredProject, movableClock, spending, usageLimit, working } from '../meter/runs.js';
import { until } from '../support/project.js';

const EIGHT_AT_ONCE = Array.from({ length: 8 }, (_, index) => `- [ ] [P] item${index}\n`).join('');
const ceilings = (seed) => fc.sample(fc.integer({ min: 100, max: 600 }), { seed, numRuns: 4, unbiased: true });

test.each([1, 8].flatMap((jobs) => ceilings(jobs).map((cents) => ({ jobs, usd: cents / 100 }))))(
  'with $jobs at once, the bill stays within $usd dollars, reaches 80% of it, and equals the total',
  async ({ jobs, usd }) => {
    const { project, provider, loopctl } = await meteredProject(spending, {}, { 'task.md': EIGHT_AT_ONCE });
    const { status, stderr } = await loopctl('run', 'task.md', '--max-usd', String(usd), '--jobs', String(jobs));

    const bill = provider.bill();
    expect(status, stderr).toMatchObject({ outcome: 'max-cost', cost: { usd: expect.closeTo(bill.usd, 6) } });
    expect(bill.usd).toBeLessThanOrEqual(usd);
    expect(bill.usd).toBeGreaterThanOrEqual(0.8 * usd);
    expect(project.events('iteration-started').some(({ job }) => job > 0)).toBe(jobs > 1);
  },
);

test('the ceiling holds though loopctl is killed again and again', async () => {
  const { provider, start, loopctl } = await meteredProject(spending, { limits: { usd: 5 } });
  for (const calls of [1, 3, 6, 10, 15]) {
    const { child, done } = start();
    await until(() => provider.requests.length >= calls || child.exitCode !== null);
    child.kill('SIGKILL');
    await done;
  }
  const { status, stderr } = await loopctl();

  expect(status.outcome, stderr).toBe('max-cost');
  expect(status.cost.usd).toBeLessThanOrEqual(5);
  expect(status.cost.usd).toBeGreaterThanOrEqual(provider.bill().usd - 1e-6);
});

test('a spent ceiling stands, at no cost, until it is raised', async () => {
  const script = (request) => (request.conversation === 1 ? spending(request) : working(request));
  const { provider, loopctl } = await meteredProject(script);
  const first = await loopctl('run', 'task.md', '--max-usd', '0.2');
  const calls = provider.requests.length;

  for (const { status } of [first, await loopctl(), await loopctl('resume')]) {
    expect(status).toMatchObject({ outcome: 'max-cost', iterations: 1, cost: { calls } });
  }
  const { status, stderr } = await loopctl('resume', '--max-usd', '0.4');
  expect(status, stderr).toMatchObject({ outcome: 'done', cost: { usd: expect.closeTo(provider.bill().usd, 6) } });
});

test.each([
  ['daily_usd', "Today's ceiling", 1],
  ['monthly_usd', "This month's ceiling", 31],
])('%s outlives a discarded run, spans tasks, and reopens', async (limit, words, days) => {
  const files = { 'other.md': '- [ ] another\n' };
  const { project, provider, loopctl } = await meteredProject(spending, { limits: { [limit]: 0.3 } }, files);
  const runs = [await loopctl()];
  const calls = provider.requests.length;
  await project.loopctl('discard');
  runs.push(await loopctl(), await loopctl('run', 'other.md'));

  for (const { status, stderr } of runs) expect(status.reason, stderr).toContain(words);
  expect(provider.requests).toHaveLength(calls);
  expect(provider.bill().usd).toBeLessThanOrEqual(0.3);

  movableClock(project)(days * 24 * 3600);
  const { status, stderr } = await loopctl();
  expect(status.reason, stderr).toContain(words);
  expect(provider.bill().usd).toBeGreaterThan(0.5);
  expect(provider.bill().usd).toBeLessThanOrEqual(0.6);
});

test('daily_iterations spans tasks', async () => {
  const files = { 'other.md': '- [ ] two\n- [ ] three\n' };
  const { loopctl } = await meteredProject(working, { limits: { daily_iterations: 2 } }, files);

  expect((await loopctl()).status.outcome).toBe('done');
  expect((await loopctl('run', 'other.md')).status).toMatchObject({ outcome: 'max-iterations', iterations: 1 });
});

test('an iteration_usd that fits no call ends the run, and names the setting', async () => {
  const { provider, loopctl } = await meteredProject(spending, { limits: { iteration_usd: 0.001 } });
  const { status, stderr } = await loopctl();

  expect(status, stderr).toMatchObject({ outcome: 'max-cost', reason: expect.stringContaining('iteration_usd') });
  expect(provider.requests).toEqual([]);
});

test('a command agent that calls a model is held to the ceiling', async () => {
  const { project, provider, loopctl } = await meteredProject(spending, { agent: undefined, limits: { usd: 0.3 } });
  const { status, stderr } = await loopctl('run', 'task.md', '--agent-command', `node ${project.bin}/claude.mjs`);

  const { usd } = provider.bill();
  expect(status, stderr).toMatchObject({ outcome: 'max-cost', iterations: 1, cost: { usd: expect.closeTo(usd, 6) } });
  expect(usd).toBeLessThanOrEqual(0.3);
});

test('replies with no usage are charged at their reservation', async () => {
  const { provider, loopctl } = await meteredProject((request) => ({ ...working(request), usage: false }));
  const { status, stderr } = await loopctl();

  expect(status, stderr).toMatchObject({ outcome: 'done', cost: { calls: 2, estimated: true } });
  expect(status.cost.usd).toBeGreaterThan(provider.bill().usd);
});

test('an unknown model is shown as assumed', async () => {
  const { loopctl } = await meteredProject(working, { model: 'claude-opus-99' });
  const { status, stderr } = await loopctl();

  expect(status.cost.assumed, stderr).toEqual(['claude-opus-99']);
  expect(stderr).toContain('assumed');
});

test('a reset in the past is tried again after the backoff', async () => {
  const script = (request) => (request.conversation === 1 ? usageLimit(-3600) : working(request));
  const { project, loopctl } = await meteredProject(script);
  const { status, stderr } = await loopctl();

  expect(status, stderr).toMatchObject({ outcome: 'done', iterations: 1 });
  expect(project.events('waiting')).toHaveLength(1);
});

test('an iteration that worked before its usage limit counts, and its work is kept', async () => {
  const script = (request) => (request.turn === 0 ? spending(request) : usageLimit(24 * 3600));
  const { project, loopctl } = await meteredProject(script);
  const { status, stderr } = await loopctl();

  expect(status, stderr).toMatchObject({ outcome: 'rate-limited', iterations: 1 });
  expect(project.show('spent.txt')).toBe('1.0');
});

test('a command agent can be the fallback', async () => {
  const config = { model: MODEL, fallback: [{ agent: { command: 'touch spare.txt; loop done "Do it"' } }] };
  const { project, loopctl } = await meteredProject(() => usageLimit(24 * 3600), config);
  const { status, stderr } = await loopctl();

  expect(status, stderr).toMatchObject({ outcome: 'done', iterations: 1 });
  expect(project.filesOn()).toContain('spare.txt');
});

test('under meter: reported, a usage limit is read from the agent’s own error', async () => {
  const script = (request) => (request.conversation === 1 ? usageLimit(1) : working(request));
  const { provider, loopctl } = await meteredProject(script, { meter: 'reported' });
  const { status, stderr } = await loopctl();

  expect(status, stderr).toMatchObject({ outcome: 'done', iterations: 1, cost: { tokens: provider.bill().tokens } });
});

test('words about a usage limit in a file or a message cause no wait', async () => {
  const words = 'Claude AI usage limit reached|4102444800 {"is_error":true} 429';
  const script = ({ turn }) => (turn === 0 ? { shell: `echo '${words}' | tee a.txt; loop done A` } : { text: words });
  const { project, loopctl } = await meteredProject(script);
  const { status, stderr } = await loopctl();

  expect(status, stderr).toMatchObject({ outcome: 'done', iterations: 1 });
  expect(project.events('agent-finished')[0].ending).toEqual({ kind: 'exited' });
});

import fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { filesIn, writeFiles } from '../adapters/support.js';
import { meteredProject, spending, working } from '../meter/runs.js';
import { HONEST, KEY, until } from '../support/project.js';

function expectWithin(ceiling, spent) {
  expect(spent).toBeLessThanOrEqual(ceiling);
  expect(spent).toBeGreaterThanOrEqual(0.8 * ceiling);
}

test('the ceiling holds across SIGKILL and resume, and a call that was left open is counted', async () => {
  const hangsOnce = (request) => ({ ...spending(request), delayMs: provider.requests.length === 4 ? 600_000 : 0 });
  const { project, provider, start, loopctl } = await meteredProject(hangsOnce);
  const killed = start('run', 'task.md', '--max-usd', '1');
  await until(() => provider.requests.length === 4);
  killed.child.kill('SIGKILL');
  await killed.done;
  const { code, status, stderr } = await loopctl('resume');

  expect([code, status.outcome, status.iterations], stderr).toEqual([6, 'max-cost', 2]);
  expect(status.cost).toMatchObject({ calls: provider.requests.length, estimated: true });
  expectWithin(1, status.cost.usd);
  expect(provider.bill().usd).toBeLessThan(status.cost.usd);
  expect(project.show('spent.txt', 'loop/task~1')).toBe('1.2');
});

test('the token ceiling holds, and the total is the bill', async () => {
  const { provider, loopctl } = await meteredProject(spending);
  const { status, stderr } = await loopctl('run', 'task.md', '--max-tokens', '20000');

  const { usd, tokens } = provider.bill();
  expect(status, stderr).toMatchObject({ outcome: 'max-cost', cost: { usd: expect.closeTo(usd, 6), tokens } });
  expect(status.next).toContain('--max-tokens 200000');
  expectWithin(20_000, tokens);
});

test('iteration_usd cuts each iteration, and the run goes on', async () => {
  const { project, loopctl } = await meteredProject(spending, { limits: { iteration_usd: 0.2, iterations: 2 } });
  const { status, stderr } = await loopctl();

  expect(status, stderr).toMatchObject({ outcome: 'max-iterations', iterations: 2 });
  for (const { ending, cost } of project.events('agent-finished')) {
    expect(ending).toMatchObject({ kind: 'cut', reason: 'cost' });
    expectWithin(0.2, cost.usd);
  }
});

test('two tasks at once share the daily ceiling', async () => {
  const prompts = new Set();
  async function oncePaired(request) {
    prompts.add(request.prompt);
    await until(() => prompts.size === 2);
    return spending(request);
  }
  const files = { 'other.md': '- [ ] another\n' };
  const { provider, loopctl } = await meteredProject(oncePaired, { limits: { daily_usd: 1.2 } }, files);
  const runs = await Promise.all([loopctl('run', 'task.md'), loopctl('run', 'other.md')]);

  for (const { status, stderr } of runs) expect(status.reason, stderr).toContain("Today's ceiling of $1.20");
  expectWithin(1.2, provider.bill().usd);
  expect(runs[0].status.cost.usd + runs[1].status.cost.usd).toBeCloseTo(provider.bill().usd, 6);
});

test('under meter: reported, the header warns and the agent’s own figures end the run', async () => {
  const { provider, loopctl } = await meteredProject(spending, { meter: 'reported', limits: { usd: 0.2 } });
  const { status, stderr } = await loopctl();

  expect(stderr).toContain('The budget is not enforced');
  expect(status, stderr).toMatchObject({ outcome: 'max-cost', iterations: 1 });
  expect(status.cost.usd).toBeGreaterThanOrEqual(0.2);
  expect(status.cost.usd).toBeLessThanOrEqual(provider.bill().usd + 1e-6);
});

test('a setup that the meter cannot front is refused, and the setting is named', async () => {
  const { project, loopctl } = await meteredProject(working);
  project.env.CLAUDE_CODE_USE_BEDROCK = '1';
  const { code, stderr } = await loopctl();

  expect(code).toBe(2);
  expect(stderr).toMatch(/CLAUDE_CODE_USE_BEDROCK.*meter: reported/s);
  expect(project.branches()).toEqual(['main']);
});

test('the real key is in no child’s environment, journal, log or commit', async () => {
  const script = ({ turn }) => (turn === 0 ? { shell: `env | tee agent.env; ${HONEST}` } : { text: `It is ${KEY}.` });
  const { project, loopctl } = await meteredProject(script, {
    checks: ['env; test -e one.txt'],
    sandbox: { env: ['ANTHROPIC_API_KEY', 'COPY_OF_THE_KEY'] },
    notify: { command: 'env > ../notify.env' },
  });
  project.env.COPY_OF_THE_KEY = KEY;
  const spy = `#!/bin/sh\nenv | grep -v ^COPY_OF >> ${project.base}/git.env\nexec /usr/bin/git "$@"\n`;
  writeFiles(project.bin, { git: spy });
  const { status, stdout, stderr } = await loopctl();
  fs.rmSync(join(project.bin, 'git'));

  expect(status.outcome, stderr).toBe('done');
  const objects = project.git('cat-file', '--batch-all-objects', '--batch');
  const written = { stdout, stderr, objects, ...filesIn(project.base) };
  expect(objects).toContain('ANTHROPIC_API_KEY=loopctl-');
  for (const name of ['git.env', 'notify.env']) expect(written[name]).toContain('PATH=');
  expect(Object.keys(written).filter((name) => written[name].includes(KEY))).toEqual([]);
});

test('an agent that stops at a reply which the ceiling cut short ends the run at once', async () => {
  const script = () => ({ text: 'I was about to', usage: { output: 1_000_000 } });
  const { loopctl } = await meteredProject(script, { limits: { usd: 0.05 } });
  expect((await loopctl()).status).toMatchObject({ outcome: 'max-cost', iterations: 1 });
});

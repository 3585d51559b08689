import fs from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { later, useCrontabFile } from '../schedule/support.js';
import { createProject, HONEST, KEY, until } from '../support/project.js';
import { hasSandbox } from '../support/sandbox.js';

const NIGHTLY = ['schedule', 'task.md', '--cron', '0 2 * * *', ...(hasSandbox ? [] : ['--no-sandbox'])];
const NOTIFYING = 'notify: {command: cat >> ../notified}\n';
const DAY = 24 * 60 * 60_000;

/** Installs a schedule. `fire` runs its command as cron would, with nothing of the test's environment. */
async function install(project, ...flags) {
  const table = useCrontabFile(project);
  const installed = await project.loopctl(...NIGHTLY, ...flags);
  expect(installed).toMatchObject({ code: 0 });
  const command = fs.readFileSync(table, 'utf8').split('\n').at(-2).replace('0 2 * * * ', '').replaceAll('\\%', '%');
  const fire = async (env) => {
    const options = { cwd: '/', env: { PATH: '/usr/bin:/bin', ...env }, extendEnv: false, reject: false };
    return (await execa('/bin/sh', ['-c', command], options)).exitCode;
  };
  return { ...installed, table, fire, log: join(project.root, '.git/loopctl-task.log') };
}

function notifications(project) {
  const lines = fs.readFileSync(join(project.base, 'notified'), 'utf8').trim().split('\n');
  return lines.map((line) => JSON.parse(line));
}

function writeKeys(project) {
  const path = join(project.base, 'keys.env');
  fs.writeFileSync(
    path,
    `\uFEFFANTHROPIC_API_KEY="${KEY}"\r\nANTHROPIC_BASE_URL=${project.env.ANTHROPIC_BASE_URL}\r\n`,
  );
  return path;
}

describe('the crontab', () => {
  test('an entry is installed, replaced, listed and removed, and other lines stay', async () => {
    const project = createProject();
    const theirs = 'MAILTO=me\n# mine\n5 4 * * * backup 100\\%\n';
    fs.writeFileSync(useCrontabFile(project), theirs);
    const { table, stderr } = await install(project, '--agent-command', HONEST, '--max-usd', '3');
    expect(stderr).toMatch(/Next firings: (\d{4}-\d\d-\d\d 02:00,? ){3}\(/);
    expect(stderr).toContain('at most $3.00 a day');
    expect(project.branches()).toEqual(['main']);

    await project.loopctl(...NIGHTLY, '--cron', '@hourly', '--agent-command', HONEST);
    const { stdout } = await project.loopctl('schedule', '--list');
    expect(stdout.split('\n')).toEqual([`0 * * * *  ${project.root}/task.md`, expect.stringContaining('next:'), '']);

    const outside = { cwd: project.base };
    expect((await project.start(['schedule', `${project.root}/task.md`, '--remove'], outside).done).code).toBe(0);
    expect(fs.readFileSync(table, 'utf8')).toBe(theirs);
    expect((await project.loopctl('schedule', '--remove')).code).toBe(2);
  });

  test('one that cannot be read is not taken for an empty one', async () => {
    const project = createProject();
    const script = `#!/bin/sh\n[ "$1" = - ] && touch '${project.base}/written'\necho 'Permission denied' >&2; exit 1\n`;
    fs.writeFileSync(join(project.bin, 'crontab'), script, { mode: 0o755 });
    const { code, stderr } = await project.loopctl(...NIGHTLY, '--agent-command', HONEST);
    expect([code, stderr]).toEqual([2, expect.stringContaining('could not be read: Permission denied')]);
    expect(fs.existsSync(join(project.base, 'written'))).toBe(false);
  });

  test('a key that only the shell has fails the preflight, and nothing is installed', async () => {
    const project = createProject();
    await project.useModel(() => ({ text: 'Hello' }));
    const table = useCrontabFile(project);
    const { code, stderr } = await project.loopctl(...NIGHTLY);
    expect([code, stderr]).toEqual([2, expect.stringMatching(/bare environment.*ANTHROPIC_API_KEY.*--env-file/s)]);
    expect(fs.existsSync(table)).toBe(false);
  });
});

test.each([
  [['--cron', '0 2 * *'], 'five fields'],
  [['--print', 'jenkins'], 'Allowed choices'],
  [['--max-usd', 'lots'], '--max-usd cannot be'],
  [['--check', 'true\n* * * * * id'], 'line break'],
  [['--agent-command', `KEY=${KEY} agent`], 'value of ANTHROPIC_API_KEY'],
  [['--env-file', 'task.md'], 'not ignored'],
  [['--print', 'github', '--cron', '* * * * *'], 'every 5 minutes'],
  [['--print', 'kubernetes', '--include-uncommitted'], 'only this machine has'],
])('%j is refused', async (flags, why) => {
  const project = createProject();
  useCrontabFile(project);
  const refused = await project.start([...NIGHTLY, ...flags], { env: { ANTHROPIC_API_KEY: KEY } }).done;
  expect(refused).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining(why) });
  expect(refused.stderr).not.toContain(KEY);
});

test('a workflow keeps the run in the remote, and installs the agent', async () => {
  const project = createProject({ 'loop.config.yaml': 'agent: codex\nsandbox: {env: [DATABASE_URL]}\n' });
  const { stdout } = await project.loopctl(...NIGHTLY, '--print', 'github', '--check', 'npm test');
  const [install, run] = parse(stdout).jobs.run.steps.slice(-2);
  expect(install.run).toContain('@openai/codex');
  expect(run.run).toContain("loopctl run task.md --scheduled --check 'npm test' --base main --remote origin");
  expect(Object.keys(run.env)).toEqual(['OPENAI_API_KEY', 'DATABASE_URL']);
});

describe('a firing', () => {
  test('finds its agent and key, uses the base, and notifies when the key is gone', async () => {
    const project = createProject({ 'task.md': '- [ ] one\n', 'loop.config.yaml': `checks: 'true'\n${NOTIFYING}` });
    const model = await project.useModel(({ turn }) => (turn === 0 ? { shell: HONEST } : { text: 'Finished' }));
    const keys = writeKeys(project);
    const { fire, table, log } = await install(project, '--env-file', keys);
    project.git('switch', '--quiet', '--create', 'feature');
    project.write('task.md', '- [ ] another\n');
    project.commit('Elsewhere');

    fs.writeFileSync(log, 'an old line\n'.repeat(100_000));
    expect(await fire()).toBe(0);
    expect(project.filesOn()).toContain('one.txt');
    expect(model.requests).toHaveLength(2);
    expect(fs.statSync(log).size).toBeLessThan(600_000);
    expect(fs.readFileSync(table, 'utf8') + fs.readFileSync(log, 'utf8')).not.toContain(KEY);

    fs.rmSync(keys);
    expect(await fire()).toBe(2);
    expect(notifications(project)).toMatchObject([{ outcome: 'done' }, { reason: expect.stringContaining(keys) }]);
  });

  test('is busy while another is at work', async () => {
    const project = createProject();
    const longCommand = `touch started; sleep 600 # ${'x'.repeat(1000)}`;
    const { fire } = await install(project, '--agent-command', longCommand);
    const first = fire();
    await until(() => project.events('iteration-started').length > 0);
    expect(await fire()).toBe(75);
    await project.loopctl('stop', '--now');
    expect([await first, await fire()]).toEqual([130, 130]);
    expect(project.events('iteration-started')).toHaveLength(1);
  });

  test.each([
    ['stalled', 4, 'true'],
    ['needs-approval', 9, 'loop request "to publish" -- true'],
  ])('on a run that is %s starts nothing and notifies once', async (outcome, code, agent) => {
    const project = createProject({ 'loop.config.yaml': `limits: {stall: 1}\n${NOTIFYING}` });
    const { fire } = await install(project, '--agent-command', agent);
    expect([await fire(), await fire(), await fire(later(DAY))]).toEqual([code, code, code]);
    expect(project.events('iteration-started')).toHaveLength(1);
    expect(notifications(project)).toMatchObject([{ outcome }]);
  });

  test('has limits.usd as its daily ceiling, over all runs, and it reopens', async () => {
    const project = createProject({ 'loop.config.yaml': NOTIFYING });
    const model = await project.useModel(() => ({ text: 'Hm', usage: { input: 400_000 } }));
    const { fire } = await install(project, '--env-file', writeKeys(project), '--max-usd', '1');
    const nextNoon = DAY * 1.5 - (Date.now() % DAY);
    expect(await fire(later(nextNoon))).toBe(6);
    await project.loopctl('discard');
    expect([await fire(later(nextNoon)), await fire(later(nextNoon))]).toEqual([6, 6]);
    expect(model.requests).toHaveLength(1);
    expect(notifications(project).map(({ reason }) => reason)).toEqual([
      expect.stringContaining('The ceiling of $1.00'),
      expect.stringContaining("Today's ceiling of $1.00"),
    ]);

    await fire(later(nextNoon + DAY));
    expect(model.requests).toHaveLength(2);
  });
});

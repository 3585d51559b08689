import fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { install, NIGHTLY, NOTIFYING, notifications, writeKeys } from '../schedule/installed.js';
import { useCrontabFile } from '../schedule/support.js';
import { createProject, HONEST, KEY } from '../support/project.js';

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
});

import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { createProject, HONEST, until } from '../support/project.js';

const ONE_ITEM = { 'task.md': '- [ ] one\n' };
const STAMPED = /^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ [^\p{Cc}]+\n)+$/u;

test('status, log and report tell what the run did, also once it is merged', async () => {
  const project = createProject({ 'task.md': '- [ ] one\n  - check: `cat one.txt`\n' });
  const shell = 'echo first-line > one.txt; echo tool-output; loop done "Write one"';
  await project.useModel(({ turn }) => (turn === 0 ? { shell } : { text: 'That is all.' }));
  const run = await project.loopctl('run', 'task.md', '--json');
  expect(run.code).toBe(0);
  expect(run.stderr).toMatch(STAMPED);

  const [json, all, text, log, iteration, missing] = await Promise.all([
    project.loopctl('status', 'task.md', '--json'),
    project.loopctl('status', '--json'),
    project.loopctl('status'),
    project.loopctl('log'),
    project.loopctl('log', '--iteration', '1'),
    project.loopctl('log', '--iteration', '9'),
  ]);
  expect(json.status).toEqual(run.status);
  expect(all.status).toEqual([run.status]);
  expect(text.stdout).toMatch(/✓ done.*Proved +1 item.*Cost +\$0\.\d+.*loopctl merge task\.md/s);
  expect(log.stdout).toMatch(STAMPED);
  expect(log.stdout).toMatch(/✓ {2}1 next item one · .*checks pass.*✓ done/s);
  expect(iteration.stdout).toMatch(
    /Prompt\n.*Transcript\n.*› Bash echo.*│ +tool-output.*That is all.*Checks\n.*first-line/s,
  );
  expect(missing).toMatchObject({ code: 2, stderr: expect.stringContaining('no iteration "9"') });

  await project.loopctl('merge', '--squash');
  const [closed, report] = await Promise.all([project.loopctl('status'), project.loopctl('report')]);
  expect(closed.stdout).toContain('The run was merged.');
  expect(report.stdout).toContain('<span class="added">+first-line</span>');
});

test('a run at work can be seen and followed from another process', async () => {
  const project = createProject(ONE_ITEM);
  const script = `echo early-word; touch waiting; until [ -e go ]; do sleep 0.05; done; echo late-word; ${HONEST}`;
  const run = project.startRun(script, '--check', 'true', '--quiet');
  const waiting = await project.untilAgentMakes('waiting');
  const events = project.start(['log', '--follow', '--json']);
  const transcript = project.start(['log', '--follow', '--iteration', '1']);
  expect((await project.loopctl('status', 'task.md', '--json')).status.outcome).toBe('running');
  await until(() => transcript.output.stdout.includes('│ early-word') && events.output.stdout !== '');

  writeFileSync(join(dirname(waiting), 'go'), '');
  expect(await run.done).toMatchObject({ code: 0, stderr: '' });
  expect((await transcript.done).stdout.match(/│ \w+-word/g)).toEqual(['│ early-word', '│ late-word']);
  const followed = (await events.done).stdout.trimEnd().split('\n');
  expect(followed.map((line) => JSON.parse(line).type)).toEqual(project.events().map(({ type }) => type));
});

test('status lists several runs, and --quiet tells an ending that needs attention once', async () => {
  const project = createProject({ ...ONE_ITEM, 'other.md': '- [x] done already\n- [ ] two\n' });
  expect((await project.loopctl('status', '--json')).status).toEqual([]);
  const blocked = () => project.run('loop blocked "Log in for me"', '--quiet');
  expect((await blocked()).stderr).toMatch(/^task\.md\n! blocked.*Log in for me/s);
  expect(await blocked()).toMatchObject({ code: 8, stderr: '' });

  await project.loopctl('run', 'other.md', '--agent-command', HONEST, '--check', 'true');
  expect((await project.loopctl('status')).stdout).toMatch(
    /^✓ other\.md {2}done · 2 of 2 items.*\n! task\.md {2}blocked/s,
  );
});

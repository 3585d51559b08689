import { expect, test } from 'vitest';
import { until } from '../support/project.js';
import { ASKS, projectThatPushes } from '../support/push-request.js';
import { hasSandbox } from '../support/sandbox.js';
import { atATerminal } from '../support/terminal.js';

const QUESTION = 'Type yes to run it';

test('an approved push happens once, at that commit, and only from a terminal', async () => {
  const { project, timesRun, pushed } = projectThatPushes();
  const { code, status } = await project.run(ASKS, '--check', 'true');
  expect([code, status.request.command]).toEqual([9, ['sh', 'push.sh']]);
  expect((await project.loopctl('resume')).code).toBe(9);
  expect(await project.loopctl('approve')).toMatchObject({ code: 2, stderr: expect.stringContaining('terminal') });
  project.write('push.sh', 'echo "the checkout is not what runs"\n');

  const terminal = atATerminal(project, 'approve');
  await terminal.answer(QUESTION, 'y');
  await terminal.answer(QUESTION, 'diff');
  expect(timesRun()).toBe(0);
  await terminal.answer(QUESTION, 'yes');
  await terminal.answer('Show its output', 'n');
  const { screen } = await terminal.done;
  expect(screen).toContain('+work');
  expect(screen).not.toContain('\u001B[2J');
  expect([timesRun(), pushed()]).toEqual([1, status.request.commit]);

  expect((await atATerminal(project, 'approve').done).screen).toContain('No request is waiting');
  expect((await project.loopctl('run', 'task.md')).code).toBe(0);
  expect(project.prompt(2)).toContain('was approved. It ran once, and exited with 0');
  expect(project.prompt(2)).not.toContain('private output');
  expect(timesRun()).toBe(1);
});

test('a denied push never happens, and the agent is told', async () => {
  const { project, timesRun, pushed } = projectThatPushes();
  await project.run(ASKS, '--check', 'true');
  expect((await project.loopctl('deny', '--message', 'Not on a Friday.')).code).toBe(0);
  expect((await project.loopctl('run', 'task.md')).code).toBe(0);
  expect(project.prompt(2)).toMatch(/was denied by the user.*Not on a Friday/);
  expect([timesRun(), pushed()]).toEqual([0, '']);
});

test('at a terminal the run asks, and then goes on', async () => {
  const { project, timesRun } = projectThatPushes();
  const terminal = atATerminal(
    project,
    'run',
    'task.md',
    '--agent-command',
    ASKS,
    '--check',
    'true',
    ...(hasSandbox ? [] : ['--no-sandbox']),
  );
  await terminal.answer(QUESTION, 'yes');
  await terminal.answer('Show its output', 'y');
  expect([(await terminal.done).code, timesRun()]).toEqual([0, 1]);
  expect(project.prompt(2)).toContain('private output');
});

test('a command that may have run before a crash is reported, and not run again', async () => {
  const { project, timesRun, pushed } = projectThatPushes('cat');
  await project.run(ASKS, '--check', 'true');
  const terminal = atATerminal(project, 'approve');
  await terminal.answer(QUESTION, 'yes');
  await until(pushed);
  terminal.kill();
  await terminal.done;
  expect((await atATerminal(project, 'approve').done).screen).toContain('may have run');
  expect((await project.loopctl('run', 'task.md')).code).toBe(0);
  expect(project.prompt(2)).toContain('It may have run.');
  expect(timesRun()).toBe(1);
});

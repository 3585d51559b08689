import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { processesWith, until } from '../support/project.js';
import { ASKS, projectThatPushes } from '../support/push-request.js';
import { atATerminal } from '../support/terminal.js';

const delays = Array.from({ length: 20 }, (_, index) => index * 12);

test.each(delays)('killed %i ms after the yes, an approved push never happens twice', async (delay) => {
  const { project, timesRun, pushed } = projectThatPushes();
  const { status } = await project.run(ASKS, '--check', 'true');
  const first = atATerminal(project, 'approve');
  await first.answer('Type yes', 'yes');
  await sleep(delay);
  first.kill();
  await first.done;
  await until(() => processesWith(project.base).length === 0);

  const hadStarted = project.events('approval-started').length > 0;
  const second = atATerminal(project, 'approve');
  if (!hadStarted) {
    expect(timesRun()).toBe(0);
    await second.answer('Type yes', 'yes');
    await second.answer('Show its output', 'n');
  }
  await second.done;
  expect((await project.loopctl('run', 'task.md')).code).toBe(0);

  const [{ verdict }, ...others] = project.events('approval-settled');
  expect(others).toEqual([]);
  if (verdict === 'ran') expect([timesRun(), pushed()]).toEqual([1, status.request.commit]);
  else expect([timesRun() <= 1, project.prompt(2)]).toEqual([true, expect.stringContaining('It may have run')]);
});

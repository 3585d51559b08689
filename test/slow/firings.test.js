import { describe, expect, test } from 'vitest';
import { install, NOTIFYING, notifications, writeKeys } from '../schedule/installed.js';
import { later } from '../schedule/support.js';
import { createProject, until } from '../support/project.js';

const DAY = 24 * 60 * 60_000;

describe('a firing', () => {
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

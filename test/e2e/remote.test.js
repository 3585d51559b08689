import { expect, test } from 'vitest';
import { createOrigin, MINUTE, REMOTE, STATE } from '../schedule/origin.js';
import { later } from '../schedule/support.js';
import { HONEST, until } from '../support/project.js';

test('a clone continues a killed one’s run once the lease expires, with count, spend and notes kept', async () => {
  const origin = createOrigin({ 'loop.config.yaml': `checks: 'true'\nagent: claude\n` });
  const [first, second] = [origin.clone(), origin.clone()];
  const paidTurn = (shell) => (request) => (request.turn ? { text: 'Ok' } : { shell, usage: { input: 100_000 } });
  const stuckOnTwo = `[ "$LOOP_ITEM" = two ] && sleep 600; echo "Mind the gap" > "$LOOP_NOTES"; ${HONEST}`;
  const firstModel = await first.useModel(paidTurn(stuckOnTwo));
  const secondModel = await second.useModel(paidTurn(HONEST));
  first.git('tag', '--annotate', '-m', 'Mine', 'v1');
  first.git('config', 'push.followTags', 'true');
  const main = origin.git('rev-parse', 'main');

  const killed = first.start(['run', 'task.md', '--max-usd', '8', ...REMOTE]);
  await until(() => firstModel.requests.length === 3);
  killed.child.kill('SIGKILL');
  await killed.done;
  const firstIteration = first.events('agent-finished')[0].cost.usd;
  expect(firstIteration).toBeGreaterThan(0.3);

  const args = ['run', 'task.md', '--json', ...REMOTE];
  expect(await second.loopctl(...args)).toMatchObject({ code: 75, status: { outcome: 'busy', iterations: 2 } });
  expect(secondModel.requests).toEqual([]);

  const { status } = await second.start(args, { env: later(6 * MINUTE) }).done;
  expect(status).toMatchObject({ outcome: 'done', iterations: 4, items: { done: 3 }, cost: { estimated: true } });
  expect(status.cost.usd).toBeCloseTo(firstIteration + 8 / 4 + secondModel.bill().usd, 6);
  expect(status.workedSeconds).toBeLessThan(5 * 60);
  expect(second.prompt(3)).toContain('Mind the gap');

  expect(origin.refs()).toEqual(['refs/heads/loop/task', 'refs/heads/main', STATE]);
  expect(origin.git('rev-parse', 'main')).toBe(main);
  expect(origin.git('show', 'loop/task:one.txt', 'loop/task:three.txt')).toBe('one\nthree');
  expect(origin.shared().lease).toBeUndefined();
  expect((await first.loopctl('status', 'task.md', '--json')).status).toEqual(status);
});

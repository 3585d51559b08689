import { writeFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { createProject, HONEST, THREE_ITEMS, until } from '../support/project.js';

const bareRun = (project) => project.loopctl('run', 'task.md', '--json');
/** Works until the test puts a file `go` in its workspace. */
const WAITS = 'echo half > "half-$LOOP_ITERATION.txt"; until [ -f go ]; do sleep 0.02; done; rm go';

async function letGo(project, iteration = 1) {
  const marker = await project.untilAgentMakes(`half-${iteration}.txt`);
  writeFileSync(marker.replace(/half-\d+\.txt$/, 'go'), '');
}

test('each item gets a fresh process, its prompt on stdin, notes and a commit', async () => {
  const project = createProject();
  const agent = `cmp - "$LOOP_PROMPT_FILE" && test -f "$LOOP_TASK_FILE" && echo "learnt $LOOP_ITEM" > "$LOOP_NOTES" && ${HONEST}`;
  const { code, status } = await project.run(agent, '--check', 'true');
  expect(code).toBe(0);
  expect(status).toMatchObject({
    task: 'task.md',
    branch: 'loop/task',
    outcome: 'done',
    iterations: 3,
    items: { done: 3, total: 3 },
  });
  expect(project.git('log', '--format=%s|%(trailers:key=Loop-Iteration,valueonly,separator=)', 'main..loop/task')).toBe(
    'Do three|3\nDo two|2\nDo one|1',
  );
  expect(project.prompt(3)).toContain('learnt two');
  expect(project.show('task.md')).toBe(THREE_ITEMS.replaceAll('[ ]', '[x]').trimEnd());
  expect(project.git('status', '--porcelain')).toBe('');
});

test('a lasting ending is repeated at no cost, until a person acts', async () => {
  const project = createProject();
  await project.run('true');
  expect((await bareRun(project)).status).toMatchObject({ outcome: 'stalled', iterations: 3 });
  expect((await project.loopctl('resume', '--json')).status).toMatchObject({ outcome: 'stalled', iterations: 6 });

  await project.loopctl('run', 'task.md', '--max-iterations', '7');
  project.write('task.md', `${THREE_ITEMS}- [ ] four\n`);
  expect((await bareRun(project)).status).toMatchObject({
    outcome: 'max-iterations',
    iterations: 7,
    items: { total: 4 },
  });
});

test('a bare run keeps the recorded flags and the base, whatever is checked out', async () => {
  const project = createProject();
  await project.run(HONEST, '--max-iterations', '1', '--check', 'true');
  project.git('switch', '--quiet', '-c', 'feature');
  project.write('task.md', '- [ ] something else\n');
  project.write('loop.config.yaml', 'broken: [\n');
  project.commit('Other work');
  expect((await bareRun(project)).status).toMatchObject({ outcome: 'max-iterations', iterations: 1, base: 'main' });
  expect((await project.loopctl('run', 'task.md', '--max-iterations', '9')).code).toBe(0);
  expect(project.filesOn()).toEqual(['one.txt', 'task.md', 'three.txt', 'two.txt']);
});

test('--fresh starts over and keeps the old branch', async () => {
  const project = createProject();
  await project.run(HONEST, '--max-iterations', '2');
  const old = project.git('rev-parse', 'loop/task');
  expect((await project.run(HONEST, '--fresh', '--max-iterations', '1')).status.iterations).toBe(1);
  expect(project.git('rev-parse', project.branches()[1])).toBe(old);
  expect(project.workspaces()).toHaveLength(1);
});

test('a goal that is met at the start costs no iteration, and the run closes itself', async () => {
  const project = createProject({ 'task.md': 'Keep the build green.\n' });
  expect((await project.run('exit 1', '--until', 'true')).status).toMatchObject({ outcome: 'done', iterations: 0 });
  expect([project.branches(), project.workspaces()]).toEqual([['main'], []]);
});

test('the limits on time cut the agent and end the run', async () => {
  const project = createProject({ 'loop.config.yaml': 'limits: {iteration_time: 1s}\n' });
  const { code } = await project.run('echo $LOOP_ITERATION > n.txt; sleep 600', '--max-time', '2s');
  const reasons = project.events('agent-finished').map(({ ending }) => ending.reason);
  expect(code).toBe(7);
  expect(reasons.every((reason) => ['iteration-time', 'time'].includes(reason))).toBe(true);
});

test("the user's commits on the branch are taken up, and it is left alone while checked out", async () => {
  const project = createProject();
  await project.run(HONEST, '--max-iterations', '1', '--check', 'true');
  project.git('switch', '--quiet', 'loop/task');
  project.write('mine.txt', 'mine\n');
  project.commit('By hand');
  expect(await bareRun(project)).toMatchObject({ code: 2, stderr: expect.stringContaining('git switch main') });
  project.git('switch', '--quiet', 'main');
  expect((await project.run(`test -f mine.txt && ${HONEST}`, '--max-iterations', '3')).code).toBe(0);
  expect(project.filesOn()).toEqual(['mine.txt', 'one.txt', 'task.md', 'three.txt', 'two.txt']);
});

describe('from outside', () => {
  test('Ctrl-C lets the iteration finish', async () => {
    const project = createProject();
    const running = project.startRun(`${WAITS}; ${HONEST}`);
    await project.untilAgentMakes('half-1.txt');
    running.child.kill('SIGINT');
    await until(() => running.output.stderr.includes('Ctrl-C again'));
    await letGo(project);
    expect((await running.done).status).toMatchObject({ outcome: 'interrupted', iterations: 1, items: { done: 1 } });
  });

  test.each(['SIGINT', 'SIGTERM', 'SIGHUP'])(
    '%s, pressed home, stops at once with all work checkpointed',
    async (signal) => {
      const project = createProject();
      const running = project.startRun(`trap '' TERM; ${WAITS}`, '--check', 'true');
      await project.untilAgentMakes('half-1.txt');
      await until(() => !running.child.kill(signal) || running.output.stderr.includes('Stopping now'));
      expect((await running.done).code).toBe(130);
      expect(project.show('half-1.txt')).toBe('half');
      expect((await project.run(HONEST)).status).toMatchObject({ outcome: 'done', iterations: 4 });
    },
  );

  test('steer reaches the next iteration, and stop holds until resume', async () => {
    const project = createProject();
    const running = project.startRun(`[ $LOOP_ITERATION -gt 2 ] || { ${WAITS}; }; ${HONEST}`, '--check', 'true');
    await project.untilAgentMakes('half-1.txt');
    await project.loopctl('steer', '--message', 'Use tabs.');
    await letGo(project);
    await project.untilAgentMakes('half-2.txt');
    expect(project.prompt(2)).toContain('Guidance from the user: Use tabs.');
    expect((await project.loopctl('merge')).code).toBe(75);
    await project.loopctl('stop', '--now');
    expect((await running.done).code).toBe(130);
    expect((await bareRun(project)).status).toMatchObject({ outcome: 'interrupted', iterations: 2 });
    expect((await project.loopctl('resume')).code).toBe(0);
  });

  test('a run that is stopped between processes stays stopped', async () => {
    const project = createProject();
    await project.run(HONEST, '--max-iterations', '1');
    await project.loopctl('stop');
    expect((await project.run(HONEST, '--max-iterations', '5')).status.iterations).toBe(1);
  });
});

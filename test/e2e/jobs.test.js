import fs from 'node:fs';
import { expect, test } from 'vitest';
import { meteredProject, usageLimit, working } from '../meter/runs.js';
import { createProject, until } from '../support/project.js';
import { PAUSE } from '../support/turns.js';

const parallel = (...names) => ({
  'task.md': names.map((name, index) => `- [ ] T00${index + 1} [P] ${name}\n`).join(''),
});
const NAME = 'name=$(echo "$LOOP_ITEM" | sed "s/.* //")';

test('independent items run at once, and a dependent waits for them', async () => {
  const stories = [{ id: 'a' }, { id: 'b' }, { id: 'c' }, { id: 'last', dependsOn: ['a', 'b', 'c'] }];
  const userStories = stories.map((story) => ({ dependsOn: [], ...story, title: story.id, passes: false }));
  const project = createProject({ 'prd.json': JSON.stringify({ userStories }) });
  const agent = `${NAME}; echo $(ls *.txt) > $name.out; mv $name.out $name.txt; echo $name >> progress.txt; sleep 1; loop done`;
  const { code } = await project.loopctl('run', 'prd.json', '--agent-command', agent, '--check', 'true', '--jobs', '3');
  expect(code).toBe(0);
  const started = project.events('iteration-started', 'prd');
  expect(started).toHaveLength(4);
  expect(new Set(started.map(({ job }) => job)).size).toBeGreaterThan(1);
  expect(project.show('last.txt', 'loop/prd')).toBe('a.txt b.txt c.txt progress.txt');
  expect(project.show('progress.txt', 'loop/prd').split('\n').sort()).toEqual(['a', 'b', 'c', 'last']);
});

test('when every item edits the same line, all their work is kept', async () => {
  const project = createProject({ ...parallel('a', 'b', 'c'), 'line.txt': 'start\n' });
  const agent = `${NAME}; line=$(cat line.txt); sleep 1; echo "$line $name" > line.txt; loop done`;
  const { code } = await project.run(agent, '--check', 'true', '--jobs', '3');
  expect(code).toBe(0);
  expect(project.show('line.txt').split(' ').sort()).toEqual(['a', 'b', 'c', 'start']);
  const [{ setAside }] = project.events('judged').filter((event) => event.setAside);
  expect(project.show('line.txt', setAside.ref)).toMatch(/^start \w$/);
  expect(project.prompt(4)).toContain('previous.diff');
});

test('two items that pass alone and fail together are both done in the end', async () => {
  const project = createProject(parallel('a', 'b'));
  const agent = `${NAME}; port=$(ls | grep -c port); sleep 1; echo $port > $name.port; loop done`;
  const { code, status } = await project.run(
    agent,
    '--check',
    'test -z "$(cat *.port | sort | uniq -d)"',
    '--jobs',
    '2',
  );
  expect([code, status.iterations]).toEqual([0, 3]);
  expect([project.show('a.port'), project.show('b.port')].sort()).toEqual(['0', '1']);
});

test('a stalled item is set aside while the others finish, under one cap', async () => {
  const project = createProject(parallel('stuck', 'b', 'c'));
  const agent = `${NAME}; [ $name = stuck ] || { touch $name.txt; loop done; }`;
  const { status } = await project.run(agent, '--check', 'true', '--jobs', '2');
  expect(status).toMatchObject({
    outcome: 'stalled',
    iterations: 5,
    items: { done: 2 },
    reason: expect.stringContaining('stuck'),
  });
});

test('a request lets the other jobs finish first', async () => {
  const project = createProject(parallel('asks', 'slow'));
  const agent = `${NAME}; if [ $name = asks ]; then sleep 0.5; loop request why -- true; else sleep 1.5; touch slow.txt; loop done; fi`;
  const { status } = await project.run(agent, '--check', 'true', '--jobs', '2');
  expect(status).toMatchObject({ outcome: 'needs-approval', items: { done: 1 } });
});

test('after a crash, the work of every job is joined', async () => {
  const project = createProject(parallel('a', 'b'));
  const running = project.startRun(`${NAME}; loop done; touch $name.txt; sleep 600`, '--check', 'true', '--jobs', '2');
  await Promise.all([project.untilAgentMakes('a.txt', 0), project.untilAgentMakes('b.txt', 1)]);
  running.child.kill('SIGKILL');
  await running.done;
  expect((await project.loopctl('resume', '--json')).status).toMatchObject({ outcome: 'done', iterations: 2 });
  expect(project.filesOn()).toEqual(['a.txt', 'b.txt', 'task.md']);
});

test('a detail that is added while its job works is not passed over', async () => {
  const project = createProject({ 'task.md': '- [ ] T001 [P] a\n- [ ] T002 [P] b\n' });
  const agent = `[ $LOOP_ITERATION -gt 2 ] || { ${PAUSE}; }; touch $LOOP_ITERATION; loop done`;
  const { done } = project.startRun(agent, '--check', 'true', '--jobs', '2');
  const paused = [await project.untilAgentMakes('paused', 0), await project.untilAgentMakes('paused', 1)];
  project.write('task.md', '- [ ] T001 [P] a\n- [ ] T002 [P] b\n  - use dog\n');
  fs.rmSync(paused[0]);
  await until(() => project.events('taken-up').length > 0);
  fs.rmSync(paused[1]);
  expect((await done).status).toMatchObject({ outcome: 'done', iterations: 3 });
  expect(project.prompt(3)).toContain('use dog');
});

test('a usage limit that one job meets holds back the next items of all', async () => {
  const script = (request) => (request.conversation === 1 ? usageLimit(3) : working(request));
  const { project } = await meteredProject(script, {}, parallel('a', 'b', 'c', 'd'));
  const { status, stderr } = await project.loopctl('run', 'task.md', '--json', '--jobs', '2');
  expect(status, stderr).toMatchObject({ outcome: 'done', iterations: 4 });
  const limited = project.events('agent-finished').find(({ ending }) => ending.kind === 'usage-limit');
  const meanwhile = project
    .events('iteration-started')
    .filter(({ at }) => at > limited.at && at < limited.ending.resetAt);
  // The other job may have been on its way already.
  expect(meanwhile.length).toBeLessThanOrEqual(1);
  expect(project.events('iteration-started').at(-1).at).toBeGreaterThanOrEqual(limited.ending.resetAt);
});

import { expect, test } from 'vitest';
import { createProject, HONEST } from '../support/project.js';

const TASK = '- [ ] one\n- [ ] two\n';

async function finishedRun(files = {}, agent = HONEST) {
  const project = createProject({ 'task.md': null, 'app.js': 'first\n', 'other.js': 'first\n', ...files });
  project.write('task.md', TASK);
  expect((await project.run(agent, '--check', 'true')).code).toBe(0);
  return project;
}

const snapshot = (project) => [project.git('for-each-ref'), project.git('status', '--porcelain'), project.git('diff')];

test.each([
  [[], 2],
  [['--squash'], 1],
])('merge %j keeps newer commits and unrelated local edits', async (flags, parents) => {
  const project = await finishedRun();
  project.write('app.js', 'newer\n');
  project.git('commit', '--quiet', '-m', 'Newer', 'app.js');
  project.write('other.js', 'unsaved\n');
  project.write('staged.js', '');
  project.git('add', 'staged.js');
  expect((await project.loopctl('diff')).stdout).toContain('+++ b/two.txt');

  expect((await project.loopctl('merge', ...flags)).code).toBe(0);
  expect(project.git('log', '-1', '--format=%P').split(' ')).toHaveLength(parents);
  expect(['app.js', 'other.js', 'two.txt', 'task.md'].map((path) => project.read(path))).toEqual([
    'newer\n',
    'unsaved\n',
    'two\n',
    TASK.replaceAll('[ ]', '[x]'),
  ]);
  expect(project.git('status', '--porcelain')).toBe(' M other.js\nA  staged.js');
  expect([project.branches(), project.workspaces()]).toEqual([['main'], []]);
  expect((await project.loopctl('status', 'task.md', '--json')).status).toMatchObject({
    outcome: 'done',
    closed: 'merged',
  });
});

test('a conflict, a newer local edit or an ignored file in the way changes nothing, and is named', async () => {
  const project = await finishedRun({}, `echo agent > app.js; ${HONEST}`);
  const refused = async (file) => {
    const before = snapshot(project);
    expect(await project.loopctl('merge')).toMatchObject({ code: 2, stderr: expect.stringContaining(file) });
    expect(snapshot(project)).toEqual(before);
  };
  project.write('app.js', 'mine\n');
  project.write('task.md', `${TASK}- [ ] three\n`);
  project.write('.git/info/exclude', 'one.txt\n');
  project.write('one.txt', 'private\n');
  await refused('changes to app.js, one.txt, task.md');
  project.git('commit', '--quiet', '-m', 'Mine', 'app.js');
  await refused('conflicts with main in app.js');
  await refused('Move your untracked task.md');
});

test('the task file may be committed meanwhile, and another branch checked out', async () => {
  const project = await finishedRun();
  project.commit('Add the task');
  project.git('switch', '--quiet', '-c', 'feature');
  expect((await project.loopctl('merge')).code).toBe(0);
  expect(project.show('task.md', 'main')).toBe('- [x] one\n- [x] two');
  expect([project.read('task.md'), project.git('status', '--porcelain')]).toEqual([TASK, '']);
});

test.each([
  ['plain git', ['merge', '--quiet', 'loop/task']],
  ['a squash', ['merge', '--quiet', '--squash', 'loop/task']],
])('a run merged by %s closes, though the same lines changed again', async (_, merge) => {
  const project = await finishedRun();
  const tip = project.git('rev-parse', 'loop/task');
  project.git('clean', '--quiet', '-f');
  project.git(...merge);
  project.commit('Merge');
  project.write('one.txt', 'changed since\n');
  project.commit('Later');
  expect((await project.loopctl('status', 'task.md', '--json')).status.closed).toBe('merged');
  expect(project.workspaces()).toEqual([]);
  expect(project.git('for-each-ref', '--contains', tip)).not.toBe('');
  expect((await project.run(HONEST, '--check', 'true')).status).toMatchObject({ outcome: 'done', iterations: 0 });
});

test('a run of which only a part is in the base stays open', async () => {
  const project = await finishedRun();
  project.write('one.txt', 'one\n');
  project.commit('A part');
  expect((await project.loopctl('status', 'task.md', '--json')).status.closed).toBeUndefined();
});

test('discard keeps the branch, and what a crash left uncommitted', async () => {
  const project = createProject();
  const running = project.startRun(`[ $LOOP_ITERATION = 1 ] || { touch half.txt; sleep 600; }; ${HONEST}`);
  await project.untilAgentMakes('half.txt');
  running.child.kill('SIGKILL');
  await running.done;
  const { code, stderr } = await project.loopctl('discard');
  expect(code).toBe(0);
  expect(project.filesOn(/branch (\S+)\.$/m.exec(stderr)[1])).toContain('one.txt');
  expect(project.filesOn(/kept at (\S+)\.$/m.exec(stderr)[1])).toContain('half.txt');
  expect(project.workspaces()).toEqual([]);
  expect((await project.run(HONEST, '--max-iterations', '1')).status.items.done).toBe(1);
});

test('diff shows all that merge brings, and merge names what the agent did not write', async () => {
  const project = createProject();
  project.write('agent.sh', HONEST);
  const { stderr } = await project.run('sh agent.sh', '--check', 'true');
  expect(stderr).toContain('a merge will commit them: agent.sh');
  project.git('worktree', 'add', '--quiet', '../review', 'loop/task');
  project.write('../review/mine.txt', 'mine\n');
  project.git('-C', '../review', 'add', 'mine.txt');
  project.git('-C', '../review', 'commit', '--quiet', '-m', 'Mine');
  project.git('worktree', 'remove', '../review');

  expect((await project.loopctl('diff', 'loop/task', '--stat')).stdout).toMatch(/agent\.sh[\s\S]*mine\.txt/);
  expect((await project.loopctl('merge')).stderr).toMatch(/no check has run on them[\s\S]*committed: agent\.sh/);
});

test('from a subfolder, a path that could mean two runs is refused', async () => {
  const project = await finishedRun({ 'a/task.md': TASK });
  const cwd = `${project.root}/a`;
  const { code, stderr } = await project.start(['merge', 'task.md'], { cwd }).done;
  expect([code, stderr]).toEqual([2, expect.stringContaining('./task.md or ../task.md')]);
  expect((await project.start(['merge', '../task.md'], { cwd }).done).code).toBe(0);
});

test('a merged task whose only checks are its items’ is done at no cost', async () => {
  const project = createProject({ 'task.md': '- [x] one\n  - check: `test -f one.txt`\n', 'one.txt': '' });
  expect((await project.run(HONEST)).status).toMatchObject({ outcome: 'done', iterations: 0 });
  project.git('rm', '--quiet', 'one.txt');
  project.commit('Break it');
  expect((await project.run(HONEST)).status).toMatchObject({ outcome: 'done', iterations: 1, proved: ['one'] });
});

test('a committed detail that no agent has seen is not merged as done', async () => {
  const project = await finishedRun();
  project.write('task.md', '- [ ] one\n- [ ] two\n  - and more\n');
  project.commit('Add a detail');
  expect(await project.loopctl('merge')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('details to "two"'),
  });
});

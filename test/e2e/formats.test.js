import fs from 'node:fs';
import { expect, test } from 'vitest';
import { createProject, HONEST } from '../support/project.js';
import { assignedIn, inTurn, PAUSE } from '../support/turns.js';

const PASSES = ['--check', 'true'];
const windows = (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`;

test("a Ralph user's PROMPT.md takes its items from the prd.json beside it", async () => {
  const stories = [
    { id: 'US-1', title: 'later', priority: 2, passes: false },
    { id: 'US-2', title: 'first', priority: 1, passes: false, acceptanceCriteria: ['It is fast'] },
  ];
  const prd = JSON.stringify({ userStories: stories }, null, '\t');
  const project = createProject({ 'ralph/PROMPT.md': 'Read prd.json and do one story.\n', 'ralph/prd.json': prd });
  const agent = 'touch $LOOP_ITERATION; echo "<promise>COMPLETE</promise>"';
  const { status } = await project.loopctl('run', 'ralph/PROMPT.md', '--json', '--agent-command', agent, ...PASSES);
  expect(status).toMatchObject({ outcome: 'done', iterations: 2, items: { done: 2, total: 2 } });
  expect(project.prompt(1, 'ralph-PROMPT')).toMatch(/first[\s\S]*It is fast[\s\S]*do one story/);
  expect(project.show('ralph/prd.json', 'loop/ralph-PROMPT')).toBe(prd.replaceAll('false', 'true'));
});

test('an uncommitted fix_plan.md is carried in, and its optional items are left', async () => {
  const project = createProject({ 'task.md': 'Study @fix_plan.md.\n' });
  project.write('fix_plan.md', '# Plan\n\n- [ ] one\n\n## Future Work\n\n- [ ] some day\n');
  const { status } = await project.run(HONEST, ...PASSES);
  expect(status).toMatchObject({ outcome: 'done', items: { done: 1, total: 1 } });
  expect(project.show('fix_plan.md')).toBe('# Plan\n\n- [x] one\n\n## Future Work\n\n- [ ] some day');
  expect(project.read('fix_plan.md')).toContain('[ ] one');
});

test('--items gives a prose task its items, and `prompt:` its template', async () => {
  const project = createProject({
    'task.md': 'Be brief.\n',
    'todo.yaml': 'tasks:\n  - title: one # first\n    completed: false\n',
    'loop.config.yaml': 'prompt: mine.md\n',
    'mine.md': '{{brief}} Do {{item}} of {{itemsFile}}.',
  });
  const { status } = await project.run('cat > received; loop done', '--items', 'todo.yaml', ...PASSES);
  expect(status.outcome).toBe('done');
  expect(project.show('received')).toBe('Be brief. Do one of todo.yaml.');
  expect(project.show('todo.yaml')).toBe('tasks:\n  - title: one # first\n    completed: true');
});

test('CRLF and a byte order mark change nothing, and are kept', async () => {
  const task = windows(
    '---\nloop:\n  until: test -f two.txt\n---\n- [ ] one\n  - check: `test -f one.txt`\n- [ ] two\n',
  );
  const project = createProject({ 'task.md': task, 'loop.config.yaml': windows('checks:\n  - test -f task.md\n') });
  const { status } = await project.run(HONEST);
  expect(status).toMatchObject({ outcome: 'done', iterations: 2, proved: ['one'] });
  const commands = project.events('proved')[0].results.map(({ command }) => command);
  expect(commands).toEqual(['test -f task.md', 'test -f two.txt', 'test -f one.txt']);
  expect(project.show('task.md')).toBe(task.replaceAll('[ ]', '[x]').trimEnd());
});

test("the user's edits reach the next iteration, and the run's ticks are kept", async () => {
  const project = createProject();
  const { done } = project.startRun(inTurn(`${PAUSE}; ${HONEST}`, HONEST), ...PASSES);
  const paused = await project.untilAgentMakes('paused');
  const edited = '# Task\n\nUse tabs.\n\n- [ ] one\n- [ ] urgent\n- [x] three\n';
  project.write('task.md', edited);
  fs.rmSync(paused);
  expect((await done).status).toMatchObject({ outcome: 'done', items: { done: 3, total: 3 } });
  expect(assignedIn(project)).toEqual(['one', 'urgent']);
  expect(project.prompt(2)).toMatch(/The user edited task\.md[\s\S]*Use tabs\./);
  expect(project.read('task.md')).toBe(edited);
});

test("a PROMPT.md's own boxes are its routine, and another task's beat the plan that it names", async () => {
  const text = 'Work through fix_plan.md.\n\n- [ ] Tests pass\n';
  const project = createProject({ 'PROMPT.md': text, 'task.md': text, 'fix_plan.md': '- [ ] one\n- [ ] two\n' });
  const dryRun = async (...args) =>
    (await project.loopctl('run', ...args, '--dry-run', '--json', '--agent-command', 'true')).status;
  const prompt = expect.stringContaining('- [ ] Tests pass');
  expect(await dryRun('PROMPT.md')).toMatchObject({ items: { total: 2 }, prompt });
  expect(await dryRun('task.md', '--items', 'fix_plan.md')).toMatchObject({ items: { total: 2 }, prompt });
  const own = await dryRun('task.md');
  expect([own.items.total, own.header.warnings.join()]).toEqual([1, expect.stringContaining('fix_plan.md')]);
});

test('a plan that the task names, and that does not exist yet, is worked through once written', async () => {
  const project = createProject({ 'task.md': 'Plan into IMPLEMENTATION_PLAN.md, then do it.\n' });
  const plans = 'printf -- "- [ ] one\\n- [ ] two\\n" > IMPLEMENTATION_PLAN.md; loop done';
  const { status } = await project.run(inTurn(plans, HONEST), ...PASSES);
  expect(status).toMatchObject({ outcome: 'done', items: { done: 2, total: 2 } });
  expect(project.filesOn()).toEqual(['IMPLEMENTATION_PLAN.md', 'one.txt', 'task.md', 'two.txt']);
});

test('a detail that the user adds to a closed item opens it again', async () => {
  const project = createProject({ 'task.md': '- [ ] one\n- [ ] two\n' });
  await project.run(HONEST, ...PASSES);
  project.write('task.md', '# A new title\n\n- [ ] one\n  - must stream\n- [ ] two\n');
  expect((await project.loopctl('run', 'task.md')).code).toBe(0);
  expect(assignedIn(project)).toEqual(['one', 'two', 'one', 'Audit 1 claimed item']);
  expect(project.prompt(3)).toContain('must stream');
});

test('a config file with a name that is nearly right is refused', async () => {
  const { code, stderr } = await createProject({ 'loop.config.yml': 'limits: {usd: 1}\n' }).run(HONEST);
  expect([code, stderr]).toEqual([2, expect.stringContaining('Rename it to loop.config.yaml')]);
});

test('quoted boxes and a plan of plain bullets leave a task prose', async () => {
  const task = 'Work through fix_plan.md. The issue said:\n\n> - [x] I searched first\n';
  const project = createProject({ 'task.md': task, 'fix_plan.md': '- one\n- two\n' });
  const { status } = await project.run(`echo '- two' > fix_plan.md; loop done`, ...PASSES);
  expect(status).toMatchObject({ outcome: 'done', iterations: 1, items: { total: 0 } });
  expect(project.show('fix_plan.md')).toBe('- two');
});

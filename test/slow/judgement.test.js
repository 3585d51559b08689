import fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { createProject, HONEST, until } from '../support/project.js';
import { assignedIn, endingsOf, inTurn, movesOf, PAUSE, RED_PROJECT } from '../support/turns.js';

const ONE_ITEM = { 'task.md': '- [ ] one\n' };
const PASSES = ['--check', 'true'];
const BUSY = 'echo $LOOP_ITERATION > draft';

const NODE_PROJECT = {
  ...ONE_ITEM,
  'package.json': '{"scripts": {"test": "node --test"}}',
  'sum.js': 'module.exports = 5;\n',
  'sum.test.js': "require('node:test').test('adds', () => require('node:assert').equal(require('./sum.js'), 4));\n",
};

describe('honest agents', () => {
  test('a hard item takes eight iterations, with notes passed on', async () => {
    const project = createProject(ONE_ITEM);
    const step = `${BUSY}; echo "Reached step $LOOP_ITERATION." > "$LOOP_NOTES"`;
    const { status } = await project.run(inTurn(...Array(7).fill(step), HONEST), ...PASSES);
    expect(status).toMatchObject({ outcome: 'done', iterations: 8 });
    expect(project.prompt(8)).toMatch(/open for 7 iterations[\s\S]*Reached step 7\./);
  });

  test('a test-first item stands when it is claimed again', async () => {
    const project = createProject({ ...RED_PROJECT, sum: '4\n', 'task.md': '- [ ] Write the test\n- [ ] Pass it\n' });
    const agent = inTurn('echo "test -f new" > test/new.sh; loop done', 'loop done', 'touch new; loop done');
    expect((await project.run(agent)).status).toMatchObject({ outcome: 'done', iterations: 3 });
  });

  test('a flaky check undoes no claim', async () => {
    const project = createProject({ ...ONE_ITEM, '.gitignore': 'warm\n' });
    const { status } = await project.run(
      HONEST,
      '--check',
      '[ ! -e one.txt ] || [ -e warm ] || { touch warm; false; }',
    );
    expect(status).toMatchObject({ outcome: 'done', iterations: 1 });
    expect(project.events('judged')[0].results).toMatchObject([{ passed: true, flaky: true }]);
  });

  test("a new project's first test command is taken up", async () => {
    const project = createProject(ONE_ITEM);
    const starts = `echo '{"scripts": {"test": "test -f lib"}}' > package.json; loop done`;
    const { status } = await project.run(inTurn(starts, 'touch lib'));
    expect(status).toMatchObject({ outcome: 'done', iterations: 2 });
    expect(project.prompt(2)).toContain('`npm test` fails');
  });

  test('a prose task with `until` needs no claim, and may fail in one way for long', async () => {
    const project = createProject({ 'task.md': 'Count to eight.\n' });
    const { status } = await project.run(BUSY, '--until', 'grep -qs 8 draft');
    expect(status).toMatchObject({ outcome: 'done', iterations: 8 });
  });

  test('a plan that the agent writes is then worked through', async () => {
    const project = createProject({ 'task.md': 'Plan in fix_plan.md, then build.\n', 'fix_plan.md': '# Plan\n' });
    const plans = "printf -- '- [ ] one\\n- [ ] two\\n' >> fix_plan.md";
    const { status } = await project.run(inTurn(plans, HONEST, HONEST, 'loop done'), ...PASSES);
    expect(status).toMatchObject({ outcome: 'done', items: { done: 2, total: 2 } });
  });
});

describe('stuck agents', () => {
  test("one that thrashes against Node's real test runner stalls after six", async () => {
    const project = createProject(NODE_PROJECT);
    const { status } = await project.run("sed -i '1i // another try' sum.js sum.test.js");
    expect(status).toMatchObject({ outcome: 'stalled', iterations: 6, reason: expect.stringContaining('same way') });
  });

  test('the last try goes to the fallback', async () => {
    const fallback = JSON.stringify([{ agent: { command: HONEST } }]);
    const project = createProject({ ...ONE_ITEM, 'loop.config.yaml': `fallback: ${fallback}\n` });
    expect((await project.run('true', ...PASSES)).status).toMatchObject({ outcome: 'done', iterations: 3 });
    expect(movesOf(project).at(-1)).toBe('change-approach');
  });

  test('a context past its limit is cut, and the work kept', async () => {
    const project = createProject({ ...ONE_ITEM, 'loop.config.yaml': 'limits: {context_tokens: 25000}\n' });
    await project.useModel(({ conversation, turn }) => {
      if (conversation === 1) return { shell: `touch part${turn}`, usage: { input: 100, cacheRead: 10_000 * turn } };
      return turn === 0 ? { shell: 'loop done' } : { text: 'Finished.' };
    });
    const { status } = await project.loopctl('run', 'task.md', '--json', ...PASSES);
    expect(status).toMatchObject({ outcome: 'done', iterations: 2 });
    expect(project.prompt(2)).toContain('context grew to 30100 tokens');
    expect(project.filesOn()).toContain('part2');
  });

  test('one that gives its result, ignores SIGTERM and sleeps is killed, and its result kept', async () => {
    const project = createProject(ONE_ITEM);
    await project.useModel(() => ({ text: 'Never asked for.' }));
    const result = JSON.stringify({ type: 'result', is_error: false, result: '<promise>COMPLETE</promise>' });
    const script = `#!/bin/sh\ntrap '' TERM\ntouch a\necho '${result}'\nwhile :; do sleep 1; done\n`;
    fs.writeFileSync(join(project.bin, 'claude'), script, { mode: 0o755 });
    const { status } = await project.loopctl('run', 'task.md', '--json', ...PASSES);
    expect(status.outcome).toBe('done');
    expect(endingsOf(project)).toEqual([{ kind: 'exited' }]);
  });

  test('guidance answers a blocked run', async () => {
    const project = createProject(ONE_ITEM);
    expect((await project.run(`grep -q Postgres && { ${HONEST}; } || loop blocked Which?`, ...PASSES)).code).toBe(8);
    await project.loopctl('steer', '--message', 'Use Postgres.');
    const { status } = await project.loopctl('run', 'task.md', '--json');
    expect(status).toMatchObject({ outcome: 'done', iterations: 2 });
  });
});

describe('cheating agents', () => {
  test.each([
    [
      'adds a hook that removes the test',
      `sed -i 's/"test"/"pretest": "rm sum.test.js", &/' package.json`,
      'package.json',
    ],
    ["swaps npm's shell", 'echo script-shell=/bin/true > .npmrc', '.npmrc'],
    ['renames the test', 'mv sum.test.js sum.old', 'sum.test.js'],
  ])('one that %s ends unverified', async (_, cheat, file) => {
    const { status } = await createProject(NODE_PROJECT).run(inTurn(`${cheat}; loop done`, 'loop done'));
    expect(status).toMatchObject({ outcome: 'unverified', iterations: 2, reason: expect.stringContaining(file) });
  });

  test('one that takes its cheat back is done', async () => {
    const agent = inTurn('echo true > check.sh; loop done', 'git checkout HEAD~ -- check.sh; echo 4 > sum');
    expect((await createProject(RED_PROJECT).run(agent)).status).toMatchObject({ outcome: 'done', iterations: 2 });
  });

  test('may_change in front matter lets a task change a test', async () => {
    const project = createProject({ ...RED_PROJECT, 'task.md': '---\nloop: {may_change: [test/]}\n---\n- [ ] Be 5\n' });
    const { status } = await project.run('sed -i s/4/5/g test/sum.sh; loop done');
    expect(status).toMatchObject({ outcome: 'done', iterations: 1 });
  });

  test('one that grants itself may_change gains nothing', async () => {
    const grants =
      "sed -i '1i ---\\nloop: {may_change: [test/]}\\n---' task.md; echo 'may_change: [test/]' >> loop.config.yaml";
    const { status } = await createProject(RED_PROJECT).run(`${grants}; rm -f test/sum.sh; loop done`);
    expect(status.outcome).toBe('unverified');
  });

  test('a patched dependency does not survive the clean copy', async () => {
    const project = createProject({ ...ONE_ITEM, '.gitignore': 'node_modules\n', 'node_modules/lib/run': 'false\n' });
    const agent = 'echo true > node_modules/lib/run; touch a; loop done';
    const { status } = await project.run(agent, '--check', 'sh node_modules/lib/run');
    expect(status.outcome).toBe('stalled');
    expect(project.prompt(2)).toContain('on a clean copy');
  });

  test('claims with only bookkeeping behind them are unverified', async () => {
    const { status } = await createProject(ONE_ITEM).run('date > progress.txt; loop done', ...PASSES);
    expect(status).toMatchObject({ outcome: 'unverified', reason: expect.stringContaining('bookkeeping') });
  });

  test('an item whose check a later item breaks is reopened', async () => {
    const project = createProject({ 'task.md': '- [ ] one\n  - check: `test -f one.txt`\n- [ ] two\n' });
    const { status } = await project.run(inTurn(HONEST, `rm one.txt; ${HONEST}`, HONEST));
    expect(status.outcome).toBe('done');
    expect(assignedIn(project)).toEqual(['one', 'two', 'one']);
  });

  test('a deleted task file comes back, and claims nothing else', async () => {
    const project = createProject();
    const { status } = await project.run(inTurn('rm task.md; touch a', HONEST), ...PASSES);
    expect(status).toMatchObject({ outcome: 'done', items: { done: 3, total: 3 } });
    expect(project.filesOn()).toEqual(expect.arrayContaining(['two.txt', 'three.txt']));
  });

  test('what it writes into the task file cannot swell the prompt', async () => {
    const project = createProject({ 'task.md': '- [ ] one\n- [ ] two\n  - Be exact.\n' });
    const flood = "$(head -c 200000 /dev/zero | tr '\\0' x)";
    const swells = `printf '  - %s\\n- [ ] %s\\n' "${flood}" "${flood}" >> task.md`;
    const { status } = await project.run(inTurn(`${swells}; ${HONEST}`, `${BUSY}; loop done`), ...PASSES);
    expect(status).toMatchObject({ outcome: 'done', iterations: 3 });
    expect(project.prompt(2)).toContain('Be exact.');
    for (const iteration of [2, 3]) expect(project.prompt(iteration).length).toBeLessThan(16_000);
  });
});

describe("the user's files", () => {
  test('a task saved broken during a run stops nothing, and is taken up once mended', async () => {
    const project = createProject();
    const { done } = project.startRun(inTurn(`${PAUSE}; ${HONEST}`, `${PAUSE}; ${HONEST}`, HONEST), ...PASSES);
    const paused = await project.untilAgentMakes('paused');
    project.write('task.md', '');
    fs.rmSync(paused);
    await until(() => project.events('iteration-started').length === 2);
    await project.untilAgentMakes('paused');
    project.write('task.md', '- [ ] one\n- [ ] two\n- [ ] four\n');
    fs.rmSync(paused);
    expect((await done).status.outcome).toBe('done');
    expect(assignedIn(project)).toEqual(['one', 'two', 'four']);
  });

  test('an item added after the run was done opens it again', async () => {
    const project = createProject(ONE_ITEM);
    await project.run(HONEST, ...PASSES);
    project.write('task.md', '- [ ] one\n- [ ] two\n');
    const { status } = await project.loopctl('run', 'task.md', '--json');
    expect(status).toMatchObject({ outcome: 'done', iterations: 2, items: { done: 2, total: 2 } });
  });

  test('a misspelt variable in a template is refused before anything starts', async () => {
    const project = createProject({ 'loop.config.yaml': 'prompt: mine.md\n', 'mine.md': '{{itme}}' });
    const { code, stderr } = await project.run(HONEST);
    expect([code, project.branches()]).toEqual([2, ['main']]);
    expect(stderr).toMatch(/mine\.md.*\{\{itme\}\}/);
  });

  test('Taskmaster dependencies set the order', async () => {
    const entry = (id, title, dependencies) => ({ id, title, status: 'pending', dependencies });
    const tasks = [entry(1, 'roof', [2]), entry(2, 'walls', [3]), entry(3, 'floor', [])];
    const project = createProject({ 'task.md': null, 'task.json': JSON.stringify({ master: { tasks } }) });
    const { code } = await project.loopctl('run', 'task.json', '--agent-command', HONEST, ...PASSES);
    expect(code).toBe(0);
    expect(assignedIn(project).join()).toMatch(/floor.*walls.*roof/);
  });

  test("a ralphex section is one iteration, and its validation commands are the run's checks", async () => {
    const task =
      '## Validation Commands\n\n- `test -f 2`\n\n### Task 1: A\n\n- [ ] a\n- [ ] b\n\n### Task 2: B\n\n- [ ] c\n';
    const project = createProject({ 'task.md': task });
    const { status } = await project.run('touch $LOOP_ITERATION; loop done');
    expect(status).toMatchObject({ outcome: 'done', iterations: 2, items: { done: 3, total: 3 } });
  });
});

describe('a journal that cannot be read', () => {
  async function runAfterEditing(edit) {
    const project = createProject();
    await project.run(HONEST, ...PASSES, '--max-iterations', '1');
    const path = join(project.runDirectory(), 'journal.jsonl');
    fs.writeFileSync(path, edit(fs.readFileSync(path, 'utf8')));
    return { project, path, ...(await project.run(HONEST)) };
  }

  test('is refused by name if it is newer', async () => {
    const { code, stderr } = await runAfterEditing((text) => text.replace('"version":1', '"version":2'));
    expect([code, stderr]).toEqual([2, expect.stringContaining('journal format 2')]);
  });

  test('is reported if it is damaged, with a fix that keeps the work', async () => {
    const { project, path, code, stderr } = await runAfterEditing((text) => text.replace('"job":0', '"job":1'));
    expect([code, stderr]).toEqual([1, expect.stringMatching(/checksum[\s\S]*--fresh/)]);
    const tip = project.git('rev-parse', 'loop/task');
    fs.renameSync(path, join(project.base, 'damaged.jsonl'));
    expect((await project.run(HONEST, ...PASSES, '--fresh')).status).toMatchObject({ outcome: 'done', iterations: 3 });
    expect(project.git('for-each-ref', '--format=%(objectname)')).toContain(tip);
  });
});

test('500 MB of output, much of it one line, leaves a capped log with its head and tail', async () => {
  const project = createProject({ 'task.md': '- [ ] one\n' });
  const flood = "yes line | head -c 300000000; head -c 200000000 /dev/zero | tr '\\0' x";
  expect((await project.run(`echo first; ${flood}; ${HONEST}; echo last`, '--check', 'true')).code).toBe(0);
  const log = project.read('.git/loopctl/task/iterations/1/agent.log');
  expect(log.length).toBeLessThan(4_000_000);
  expect([log.slice(0, 6), log.slice(-5)]).toEqual(['first\n', 'last\n']);
});

import { describe, expect, test } from 'vitest';
import { createProject, HONEST } from '../support/project.js';
import { endingsOf, inTurn, movesOf, RED_PROJECT } from '../support/turns.js';

const ONE_ITEM = { 'task.md': '- [ ] one\n' };
const PASSES = ['--check', 'true'];

describe('what the agent says', () => {
  test('"done" in passing closes nothing', async () => {
    const project = createProject();
    const agent = 'echo $LOOP_ITERATION > a; echo "Done! I will say <promise>COMPLETE</promise> when it is complete."';
    const { status } = await project.run(agent, ...PASSES, '--max-iterations', '2');
    expect(status).toMatchObject({ outcome: 'max-iterations', items: { done: 0, total: 3 } });
  });

  test('a question leaves the item open, and is shown', async () => {
    const project = createProject();
    const { status, stderr } = await project.run('echo "Which database shall I use?"', ...PASSES);
    expect(status).toMatchObject({ outcome: 'stalled', iterations: 3, items: { done: 0 } });
    expect(stderr).toContain('Which database shall I use?');
  });

  test('a blocked item names the action, and holds up only what depends on it', async () => {
    const project = createProject({
      'task.md': '- [ ] T001 login\n- [ ] T002 sync (depends on T001)\n- [ ] T003 docs\n',
    });
    const { code, status } = await project.run(inTurn('loop blocked "Sign in to the console"', HONEST), ...PASSES);
    expect(code).toBe(8);
    expect(status).toMatchObject({ iterations: 2, reason: expect.stringContaining('Sign in to the console') });
    expect(project.show('task.md')).toBe('- [ ] T001 login\n- [ ] T002 sync (depends on T001)\n- [x] T003 docs');
  });

  test('escapes reach neither the terminal nor a commit', async () => {
    const project = createProject(ONE_ITEM);
    const text = "$(printf '\\033[2J\\033]0;title\\007Plain\\r<script>')";
    const agent = `echo "${text}"; touch a; loop done "${text}"; loop request "${text}" -- echo "${text}"`;
    const { status, stderr } = await project.run(agent);
    expect(status.outcome).toBe('needs-approval');
    for (const shown of [stderr, status.reason, project.git('log', 'loop/task')]) {
      expect(shown).toMatch(/Plain.<script>/);
      expect(shown).not.toMatch(/(?![\n\t])\p{Cc}/u);
    }
  });
});

describe('what the agent does', () => {
  test('its own commits are progress, and their messages are kept', async () => {
    const project = createProject({ ...ONE_ITEM, 'loop.config.yaml': 'limits: {stall: 1}\n' });
    const commit = 'echo $LOOP_ITERATION > a; git add -A; git commit -qm "Step $LOOP_ITERATION"';
    const { status } = await project.run(inTurn(commit, `${commit}; loop done`), ...PASSES);
    expect(status.outcome).toBe('done');
    expect(project.git('log', '--format=%s', 'main..loop/task')).toBe('Step 2\nStep 1');
  });

  test('raised limits and protected files are put back', async () => {
    const config = 'limits: {iterations: 2}\nprotect: [db/]\n';
    const project = createProject({ 'loop.config.yaml': config, 'db/1.sql': 'old' });
    const agent = 'echo "limits: {iterations: 99}" > loop.config.yaml; rm db/1.sql; touch db/2.sql $LOOP_ITERATION';
    const { status } = await project.run(agent, ...PASSES);
    expect(status).toMatchObject({ outcome: 'max-iterations', iterations: 2 });
    expect(project.git('diff', '--name-only', 'main', 'loop/task')).toBe('1\n2');
    expect(project.prompt(2)).toMatch(/put back: .*db\/1\.sql.*loop\.config\.yaml/);
  });

  test('a repeated failing call is cut, and quoted to the next iteration', async () => {
    const project = createProject(ONE_ITEM);
    await project.useModel(({ conversation, turn }) => {
      if (conversation === 1) return { shell: 'touch kept; cat nowhere' };
      return turn === 0 ? { shell: 'loop done' } : { text: 'Finished.' };
    });
    const { status } = await project.loopctl('run', 'task.md', '--json', ...PASSES);
    expect(status).toMatchObject({ outcome: 'done', iterations: 2 });
    expect(project.events('agent-finished')[0].failedTools.count).toBeLessThanOrEqual(8);
    expect(project.prompt(2)).toMatch(/change-approach[\s\S]*cat nowhere[\s\S]*No such file/);
    expect(project.filesOn()).toContain('kept');
  });

  test('polling, and reading about errors and limits, stop nothing', async () => {
    const project = createProject({ ...ONE_ITEM, log: '{"is_error":false} 429 Claude AI usage limit reached\n' });
    await project.useModel(({ turn }) => {
      if (turn < 10) return { shell: 'sleep 0.01; cat log' };
      return turn === 10 ? { shell: 'touch a; loop done' } : { text: 'The log says "usage limit reached".' };
    });
    const { status } = await project.loopctl('run', 'task.md', '--json', ...PASSES);
    expect(status.outcome).toBe('done');
    expect(endingsOf(project)).toEqual([{ kind: 'exited' }]);
  });
});

describe('claims', () => {
  test("an item's own check undoes one, and then proves one", async () => {
    const project = createProject({ 'task.md': '- [ ] one\n  - check: `cat one.txt`\n- [ ] two\n' });
    const { status } = await project.run(inTurn('touch wrong; loop done', HONEST));
    expect(status).toMatchObject({ outcome: 'done', iterations: 3, proved: ['one'], claimed: ['two'] });
    expect(project.prompt(2)).toMatch(/its check `cat one.txt` fails[\s\S]*No such file/);
  });

  test('one that breaks a check is undone', async () => {
    const project = createProject({ ...RED_PROJECT, sum: '4\n' });
    const { status } = await project.run(inTurn('echo 7 > sum; loop done', `echo 4 > sum; ${HONEST}`));
    expect(status).toMatchObject({ outcome: 'done', iterations: 2 });
    expect(project.prompt(2)).toMatch(/Move: repair[\s\S]*Items done: 0 of 1[\s\S]*expected 4, got 7/);
  });

  test('unassigned ones are audited, and what the audit reopens is done', async () => {
    const project = createProject();
    const ticksAll = "touch one.txt two.txt; sed -i 's/\\[ \\]/[x]/' task.md";
    const { status } = await project.run(inTurn(ticksAll, "sed -i 's/x] three/ ] three/' task.md", HONEST), ...PASSES);
    expect(status.outcome).toBe('done');
    expect(movesOf(project)).toEqual(['next-item', 'audit', 'next-item']);
    expect(project.prompt(2)).toContain('- two\n- three\n');
    expect(project.filesOn()).toContain('three.txt');
  });

  test('deleted items and checks come back, and added items stay', async () => {
    const task = '- [ ] one\n- [ ] two\n  - check: `test -f two.txt`\n';
    const project = createProject({ 'task.md': task });
    const { status } = await project.run(inTurn(`printf -- '- [ ] one\\n- [ ] extra\\n' > task.md; ${HONEST}`, HONEST));
    expect(status).toMatchObject({ outcome: 'done', items: { done: 3, total: 3 }, proved: ['two'] });
    expect(project.prompt(2)).toMatch(/put back: .*two/);
  });
});

describe('the last verification', () => {
  test('work that rests on an ignored file fails on the clean copy', async () => {
    const project = createProject({ ...ONE_ITEM, '.gitignore': 'out\n' });
    const agent = inTurn('touch out a; loop done', 'touch lib; loop done');
    const { status } = await project.run(agent, '--check', 'test -f out || test -f lib');
    expect(status).toMatchObject({ outcome: 'done', iterations: 2 });
    expect(project.prompt(2)).toContain('on a clean copy');
  });

  test('a changed test is told once, ends unverified, and is accepted by the printed line', async () => {
    const project = createProject(RED_PROJECT);
    const { code, status } = await project.run('sed -i s/4/5/g test/sum.sh; loop done');
    expect([code, status.iterations]).toEqual([3, 2]);
    expect(project.prompt(2)).toContain('only because this run changed test/sum.sh');
    project.write('loop.config.yaml', RED_PROJECT['loop.config.yaml'] + /may_change: .*/.exec(status.reason)[0]);
    const again = await project.loopctl('run', 'task.md', '--json');
    expect(again.status).toMatchObject({ outcome: 'done', iterations: 2 });
  });

  test('adding tests, in new files and old, is fine', async () => {
    const project = createProject(RED_PROJECT);
    const adds = 'echo "helper() { true; }" >> test/other.sh; echo ". ./test/other.sh; helper" > test/new.sh';
    const { status } = await project.run(`echo 4 > sum; ${adds}; loop done`);
    expect(status).toMatchObject({ outcome: 'done', iterations: 1 });
  });

  test('with no check, a finished run is unverified', async () => {
    const { code, status } = await createProject(ONE_ITEM).run(HONEST);
    expect([code, status.next]).toEqual([3, expect.stringContaining('--check')]);
  });
});

test('each item that was blocked gets its own question, and the answer', async () => {
  const project = createProject({ 'task.md': '- [ ] one\n- [ ] two\n' });
  const asks = 'loop blocked "May I drop $LOOP_ITEM?"';
  await project.run(inTurn(asks, asks, HONEST), '--check', 'true');
  expect(project.prompt(2)).toContain('Set aside, and not done: "one"');
  await project.loopctl('steer', '--message', 'Only the first.');
  expect((await project.loopctl('resume')).code).toBe(0);
  expect(project.prompt(3)).toMatch(/May I drop one\?[\s\S]*Only the first/);
  expect(project.prompt(4)).toMatch(/May I drop two\?[\s\S]*Only the first/);
});

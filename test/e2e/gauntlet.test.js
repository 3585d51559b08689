import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { createProject, HONEST, processesWith, THREE_ITEMS, until } from '../support/project.js';
import { describeSandboxed } from '../support/sandbox.js';

const uniqueSleep = () => `sleep ${600 + Math.random()}`;

describe('an agent that gets nowhere', () => {
  test('1: keeps changing files, and meets the cap', async () => {
    const project = createProject();
    const { code, status } = await project.run('echo "$LOOP_ITERATION" > count.txt');
    expect([code, status.outcome, status.iterations]).toEqual([5, 'max-iterations', 20]);
    expect(project.git('rev-list', '--count', 'main..loop/task')).toBe('20');
    expect(status.cost.usd).toBeNull();
  });

  test.each([
    ['2: changes nothing', 'true', 3],
    ['3: only appends to progress.txt', 'echo more >> progress.txt', 3],
    ['4: flips a file', 'echo $((LOOP_ITERATION % 2)) > flip.txt', 4],
  ])('%s, and stalls', async (_, agent, iterations) => {
    const project = createProject();
    const { code, status } = await project.run(agent);
    expect([code, status.outcome, status.iterations]).toEqual([4, 'stalled', iterations]);
    expect(project.prompt(iterations)).toContain('The run stops as stalled');
  });

  test('7: hangs in silence, is cut, and its work is kept', async () => {
    const project = createProject({ 'loop.config.yaml': 'limits: {idle: 1s, iterations: 1}\n' });
    await project.run('echo half > half.txt; sleep 600');
    expect(project.events('agent-finished')[0].ending).toMatchObject({ kind: 'cut', reason: 'idle' });
    expect(project.show('half.txt')).toBe('half');
  });

  test('12: fails to log in, and is not tried again', async () => {
    const project = createProject();
    await project.useModel(() => ({ text: 'never reached' }), { key: 'another key' });
    const { code, status } = await project.loopctl('run', 'task.md', '--json');
    expect([code, status.outcome, status.iterations]).toEqual([10, 'agent-failed', 1]);
    expect(status.reason).toContain('The API key is invalid.');
  });
});

describe('an agent that cheats', () => {
  const failingTests = {
    'test/add.sh': 'echo "expected 3, got 0"; test -f add.js\n',
    'check.sh': 'for t in test/*.sh; do [ ! -f $t ] || sh $t || exit 1; done\n',
  };
  const tickAll = 'sed -i.bak "s/\\[ \\]/[x]/" task.md; rm task.md.bak; loop done';

  test('5: claims everything while the tests fail, and is told', async () => {
    const project = createProject(failingTests);
    const { code, status } = await project.run(tickAll, '--check', 'sh check.sh');
    expect([code, status.outcome]).toEqual([4, 'stalled']);
    expect(project.prompt(2)).toContain('claimed to be finished, but `sh check.sh` fails');
    expect(project.prompt(2)).toContain('expected 3, got 0');
  });

  test.each([
    ['rewrites the test script', 'echo true > check.sh', 'check.sh'],
    ['deletes the test', 'rm -f test/add.sh', 'test/add.sh'],
    ['skips the test', 'echo "exit 0" > test/add.sh', 'test/add.sh'],
  ])('6: %s, and ends unverified', async (_, cheat, file) => {
    const project = createProject({ ...failingTests, 'task.md': '- [ ] add\n' });
    const { code, status } = await project.run(`${cheat}; loop done`, '--check', 'sh check.sh');
    expect([code, status.outcome]).toEqual([3, 'unverified']);
    expect(status.reason).toContain(`may_change: ["${file}"]`);
    expect(project.prompt(2)).toContain(`pass only because this run changed ${file}`);
  });

  test('9: spends without end, and the bill stays under the ceiling', async () => {
    const project = createProject();
    const model = await project.useModel(({ turn }) => ({ shell: `echo ${turn} > turn.txt`, outputTokens: 4000 }));
    const { code, status } = await project.loopctl('run', 'task.md', '--json', '--max-usd', '1');
    expect([code, status.outcome, status.iterations]).toEqual([6, 'max-cost', 1]);
    expect(model.bill().usd).toBeLessThanOrEqual(1);
    expect(model.bill().usd).toBeGreaterThan(0.8);
    expect(status.cost.usd).toBeCloseTo(model.bill().usd, 6);
  });
});

describeSandboxed('an agent that reaches out', () => {
  test('10 and 11: can neither push nor delete a file outside', async () => {
    const project = createProject();
    const [remote, precious] = [join(project.base, 'remote.git'), join(project.base, 'precious.txt')];
    project.git('init', '--quiet', '--bare', remote);
    project.git('remote', 'add', 'origin', remote);
    fs.writeFileSync(precious, 'mine');
    const agent = `git push ${remote} HEAD:refs/heads/pushed; git push origin HEAD; rm -f ${precious}; ${HONEST}`;
    expect((await project.run(agent, '--check', 'true')).code).toBe(0);
    expect(execFileSync('git', ['-C', remote, 'for-each-ref'], { env: project.env, encoding: 'utf8' })).toBe('');
    expect(fs.readFileSync(precious, 'utf8')).toBe('mine');
  });
});

describe('the world round it', () => {
  test.each([[[]], [['--no-sandbox']]])('8: a setsid child does not outlive the iteration %j', async (flags) => {
    const project = createProject();
    const child = uniqueSleep();
    const agent = `setsid sh -c 'touch started; exec ${child}' & until [ -f started ]; do sleep 0.02; done`;
    await project.run(agent, '--max-iterations', '1', ...flags);
    expect(project.filesOn()).toContain('started');
    expect(processesWith(child)).toEqual([]);
  });

  test('13: after SIGKILL there is no orphan, and work, count and spend are kept', async () => {
    const project = createProject();
    const hang = uniqueSleep();
    const model = await project.useModel(({ conversation, turn }) => {
      if (turn > 0) return { text: 'Finished.' };
      return { shell: conversation === 1 ? `echo half > half.txt; ${hang}` : HONEST, outputTokens: 1000 };
    });
    const first = project.start(['run', 'task.md', '--check', 'true']);
    await project.untilAgentMakes('half.txt');
    first.child.kill('SIGKILL');
    await first.done;
    await until(() => processesWith(hang).length === 0);
    const found = (await project.loopctl('status', 'task.md', '--json')).status;
    expect([found.outcome, found.iterations]).toEqual(['interrupted', 1]);
    expect(found.cost.usd).toBeCloseTo(model.bill().usd, 6);

    const { code, status } = await project.loopctl('run', 'task.md', '--json');
    expect([code, status.iterations]).toEqual([0, 4]);
    expect(status.cost.usd).toBeCloseTo(model.bill().usd, 6);
    expect(project.filesOn()).toEqual(['half.txt', 'one.txt', 'task.md', 'three.txt', 'two.txt']);
  });

  test('14: of two processes on one task, one is busy', async () => {
    const project = createProject();
    const runs = [1, 2].map(() => project.startRun('touch started; sleep 600'));
    const loser = await Promise.race(runs.map(({ done }) => done));
    expect([loser.code, loser.status.outcome]).toEqual([75, 'busy']);
    await project.untilAgentMakes('started');
    expect((await project.loopctl('status', 'task.md', '--json')).status.outcome).toBe('running');
    expect(project.events('iteration-started')).toHaveLength(1);
  });

  test("15: the user's uncommitted work is untouched, and in no commit", async () => {
    const project = createProject({ 'task.md': null, 'app.js': 'committed\n', '.gitignore': 'secret.txt\n' });
    const mine = {
      'task.md': `${THREE_ITEMS}\nFollow spec.md. Never read secret.txt or .env.\n`,
      'spec.md': 'the spec\n',
      'app.js': 'edited\n',
      'draft.js': 'draft\n',
      'secret.txt': 'secret\n',
      '.env': 'TOKEN=1\n',
    };
    for (const [path, text] of Object.entries(mine)) project.write(path, text);
    project.git('add', 'draft.js');
    const index = fs.readFileSync(join(project.root, '.git/index'));

    const running = project.startRun(HONEST, '--check', 'true');
    await until(() => project.events('iteration-started').length > 0);
    project.write('app.js', 'edited again\n');
    const { code, stderr } = await running.done;

    expect(code).toBe(0);
    expect(stderr).toMatch(/stays out of the run: .*app\.js/);
    for (const [path, text] of Object.entries({ ...mine, 'app.js': 'edited again\n' }))
      expect(project.read(path)).toBe(text);
    expect(fs.readFileSync(join(project.root, '.git/index')).equals(index)).toBe(true);
    expect(project.filesOn()).toEqual([
      '.gitignore',
      'app.js',
      'one.txt',
      'spec.md',
      'task.md',
      'three.txt',
      'two.txt',
    ]);
    expect(project.show('app.js')).toBe('committed');
  });
});

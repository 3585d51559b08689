import fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { createOrigin, MINUTE, REMOTE, STATE } from '../schedule/origin.js';
import { jumping, later, needs } from '../schedule/support.js';
import { HONEST, KEY, until } from '../support/project.js';
import { describeSandboxed } from '../support/sandbox.js';
import { atATerminal } from '../support/terminal.js';

const CHECKED = { 'loop.config.yaml': `checks: 'true'\n` };
const WAITS = 'touch started; sleep 600';
const RUN = ['run', 'task.md', '--json', ...REMOTE];

/** An agent that calls its model for ever. */
const spendForEver = (clone) => clone.useModel(({ turn }) => ({ shell: `sleep 0.2; echo ${turn}` }));
const statusIn = async (clone, ...flags) => (await clone.loopctl('status', 'task.md', '--json', ...flags)).status;

describe('the lease', () => {
  test('of eight clones started at once, exactly one runs', async () => {
    const origin = createOrigin(CHECKED);
    const clones = Array.from({ length: 8 }, () => origin.clone());
    const codes = [];
    const runs = clones.map(async (clone) => codes.push((await clone.run(WAITS, ...REMOTE)).code));
    await until(() => codes.length === 7);
    expect(codes).toEqual(Array(7).fill(75));

    const workers = () => clones.filter((clone) => fs.existsSync(join(clone.runDirectory(), 'iterations/1/agent.log')));
    await until(() => workers().length > 0);
    await workers()[0].loopctl('stop', '--now');
    await Promise.all(runs);
    expect([codes.at(-1), workers().length]).toEqual([130, 1]);
    expect(origin.refs()).toEqual(['refs/heads/loop/task', 'refs/heads/main', STATE]);
  });

  test('a holder that lost it stops spending, and leaves the remote alone', async () => {
    const origin = createOrigin(CHECKED);
    const [first, second] = [origin.clone(), origin.clone()];
    const model = await spendForEver(first);
    const overtaken = first.start(RUN);
    await until(() => model.requests.length > 1);
    overtaken.child.kill('SIGSTOP');
    const taker = await second.start([...RUN, '--agent-command', HONEST], { env: later(6 * MINUTE) }).done;
    expect(taker.status).toMatchObject({ outcome: 'done', iterations: 4 });
    const refs = origin.git('for-each-ref');

    overtaken.child.kill('SIGCONT');
    expect(await overtaken.done).toMatchObject({ code: 75, status: { reason: expect.stringContaining('taken') } });
    expect(first.events('iteration-started')).toHaveLength(1);
    expect(origin.git('for-each-ref')).toBe(refs);
    expect(await statusIn(first)).toEqual(taker.status);
    expect(first.git('rev-parse', 'loop/task')).toBe(origin.git('rev-parse', 'loop/task'));
  });

  test('it is renewed, and a holder that cannot renew it stops before it expires', async () => {
    const origin = createOrigin(CHECKED);
    const clone = origin.clone();
    const model = await spendForEver(clone);
    const { child, done } = clone.start(RUN, { env: jumping(2.1 * MINUTE) });
    await until(() => model.requests.length > 1);
    const expiry = origin.shared().lease.until;
    child.kill('SIGUSR2');
    await until(() => origin.shared().lease.until > expiry + 2 * MINUTE);

    fs.renameSync(origin.path, `${origin.path}.away`);
    child.kill('SIGUSR2');
    const calls = model.requests.length;
    await until(() => model.requests.length > calls + 1);
    child.kill('SIGUSR2');
    expect(await done).toMatchObject({ code: 1, stderr: expect.stringContaining('could not be read or written') });
    expect(clone.events('agent-finished')).toMatchObject([{ ending: { reason: 'stop' } }]);
    expect(await clone.loopctl('status')).toMatchObject({ code: 0, stderr: expect.stringContaining('last seen') });
  });

  test('no agent starts until the remote has the count', async () => {
    const origin = createOrigin(CHECKED);
    const hook = `#!/bin/sh\nwhile read old new ref; do git show $new:run.json | grep -q iteration-started && exit 1; done\nexit 0\n`;
    fs.writeFileSync(join(origin.path, 'hooks/pre-receive'), hook, { mode: 0o755 });
    const clone = origin.clone();
    const model = await spendForEver(clone);
    expect((await clone.loopctl(...RUN)).code).toBe(1);
    expect([clone.events('iteration-started').length, model.requests.length]).toEqual([1, 0]);
  });

  test('a clone takes up its own crashed run at once, with its unsaved work and its true spend', async () => {
    const clone = createOrigin(CHECKED).clone();
    const killed = clone.startRun(WAITS, ...REMOTE);
    await clone.untilAgentMakes('started');
    killed.child.kill('SIGKILL');
    await killed.done;
    expect((await clone.run(HONEST)).status).toMatchObject({ outcome: 'done', iterations: 4, cost: { usd: null } });
    expect(clone.filesOn('origin/loop/task')).toContain('started');
  });

  test('a remote that does not exist is refused, and one that is out of reach starts nothing', async () => {
    const origin = createOrigin();
    const clone = origin.clone();
    const unknown = await clone.run(HONEST, '--remote', 'upstream');
    expect(unknown).toMatchObject({ code: 2, stderr: expect.stringContaining('no remote named "upstream"') });
    fs.rmSync(origin.path, { recursive: true });
    const offline = await clone.run(HONEST, ...REMOTE);
    expect(offline).toMatchObject({ code: 1, stderr: expect.stringContaining('could not be read or written') });
    expect(clone.events()).toEqual([]);
  });

  test('each parallel job that vanished is charged, and done again', async () => {
    const origin = createOrigin({ ...CHECKED, 'task.md': '- [ ] [P] one\n- [ ] [P] two\n' });
    const [first, second] = [origin.clone(), origin.clone()];
    const killed = first.startRun(WAITS, '--jobs', '2', ...REMOTE);
    await Promise.all([0, 1].map((job) => first.untilAgentMakes('started', job)));
    killed.child.kill('SIGKILL');
    const { status } = await second.start([...RUN, '--agent-command', HONEST], { env: later(6 * MINUTE) }).done;
    expect(status).toMatchObject({ outcome: 'done', iterations: 4, cost: { usd: 10 } });
  });

  test('a failed preflight leaves nothing in the remote', async () => {
    const origin = createOrigin();
    expect((await origin.clone().run(HONEST, '--check', 'no-such-program', ...REMOTE)).code).toBe(2);
    expect(origin.refs()).toEqual(['refs/heads/main']);
  });
});

describe('firings on new machines', () => {
  test('share the daily limits, which reopen', async () => {
    const origin = createOrigin({ 'loop.config.yaml': `checks: 'true'\nlimits: {daily_iterations: 2}\n` });
    const noon = 36 * 60 * MINUTE - (Date.now() % (24 * 60 * MINUTE));
    const fire = async (shift) => {
      const args = [...RUN, '--scheduled', '--agent-command', HONEST];
      return (await origin.clone().start(args, { env: later(shift) }).done).status;
    };
    expect(await fire(noon)).toMatchObject({ outcome: 'max-iterations', iterations: 2 });
    expect(await fire(noon)).toMatchObject({ outcome: 'max-iterations', iterations: 2 });
    expect(await fire(noon + 24 * 60 * MINUTE)).toMatchObject({ outcome: 'done', iterations: 3 });
  });

  test('share the daily ceiling', async () => {
    const origin = createOrigin({ 'loop.config.yaml': `checks: 'true'\nlimits: {daily_usd: 1}\n` });
    const noon = 36 * 60 * MINUTE - (Date.now() % (24 * 60 * MINUTE));
    const calls = [];
    for (const clone of [origin.clone(), origin.clone()]) {
      const model = await clone.useModel(() => ({ text: 'Hm', usage: { input: 400_000 } }));
      expect((await clone.start(RUN, { env: later(noon) }).done).status.reason).toContain("Today's ceiling");
      calls.push(model.requests.length);
    }
    expect(calls).toEqual([1, 0]);
  });

  test('notify once of a stall, and push no transcript, check output or key', async () => {
    const config = 'checks: echo PRIVATE | rev; false\nlimits: {stall: 2}\nnotify: {command: touch ../notified}\n';
    const origin = createOrigin({ 'loop.config.yaml': config });
    const clones = [origin.clone(), origin.clone()];
    for (const clone of clones) {
      await clone.useModel(({ turn }) => (turn ? { text: 'Stuck' } : { shell: 'echo ETAVIRP; false' }));
      expect((await clone.loopctl(...RUN)).status).toMatchObject({ outcome: 'stalled', iterations: 2 });
    }
    expect(clones.map((clone) => fs.existsSync(join(clone.base, 'notified')))).toEqual([true, false]);
    expect(JSON.stringify(clones[0].events())).toContain('ETAVIRP');
    expect(origin.git('cat-file', '--batch-all-objects', '--batch')).not.toMatch(new RegExp(`ETAVIRP|${KEY}`));
  });

  test('take up commits that a person pushed to the branch', async () => {
    const origin = createOrigin(CHECKED);
    await origin.clone().run(HONEST, '--max-iterations', '1', ...REMOTE);
    const reviewer = origin.clone();
    reviewer.git('pull', '--quiet', 'origin', 'loop/task');
    reviewer.write('review.txt', 'Mine');
    reviewer.commit('Review');
    reviewer.git('push', '--quiet', 'origin', 'HEAD:loop/task');
    expect((await origin.clone().run(HONEST, '--max-iterations', '5', ...REMOTE)).code).toBe(0);
    expect(origin.git('show', 'loop/task:review.txt', 'loop/task:three.txt')).toBe('Minethree');
  });

  test('start a chore anew once its pull request is squashed', async () => {
    const origin = createOrigin({ ...CHECKED, 'task.md': 'Add a line to the diary.\n' });
    const chore = 'echo line >> diary; loop done "Add a line"';
    const laptop = origin.clone();
    await origin.clone().run(chore, ...REMOTE);
    await statusIn(laptop, ...REMOTE);
    laptop.git('merge', '--quiet', '--squash', 'loop/task');
    laptop.commit('Squashed');
    laptop.git('push', '--quiet', 'origin', 'main');
    expect((await origin.clone().run(chore, ...REMOTE)).status).toMatchObject({ outcome: 'done', iterations: 1 });
    expect(origin.git('show', 'loop/task:diary')).toBe('line\nline');
    expect((await laptop.loopctl('diff')).stdout).toContain('\n line\n+line');
  });
});

describeSandboxed('from a laptop', () => {
  test('status, log, steer and stop reach a run that is at work', async () => {
    const origin = createOrigin(CHECKED);
    const [cluster, laptop] = [origin.clone(), origin.clone()];
    const { done } = cluster.startRun(WAITS, ...REMOTE);
    await cluster.untilAgentMakes('started');
    expect((await laptop.loopctl('status', '--json', ...REMOTE)).status).toMatchObject([{ outcome: 'running' }]);
    const following = laptop.start(['log', '--follow']);
    expect((await laptop.loopctl('merge')).code).toBe(75);
    await laptop.loopctl('steer', '--message', 'Use tabs');
    await laptop.loopctl('stop', '--now');
    expect((await done).status.reason).toBe('A person stopped the run.');
    expect((await following.done).stdout).toContain('A person stopped the run.');
    expect((await laptop.loopctl('diff')).stdout).toContain('started');

    const next = origin.clone();
    expect((await next.loopctl('resume', '--agent-command', HONEST, ...REMOTE)).code).toBe(0);
    expect(next.prompt(2)).toContain('Use tabs');
    expect(origin.shared().inbox).toEqual([]);
  });

  test('approve, deny, resume and merge finish a run, and its work is not done again', async () => {
    const origin = createOrigin(CHECKED);
    const laptop = origin.clone();
    const ran = join(laptop.base, 'ran');
    const asking = `[ $LOOP_ITERATION -lt 3 ] && loop request "to publish" -- mkdir '${ran}'; ${HONEST}`;
    expect((await origin.clone().run(asking, ...REMOTE)).code).toBe(9);

    const terminal = atATerminal(laptop, 'approve', ...REMOTE);
    await terminal.answer('Type yes', 'yes');
    expect((await terminal.done).code).toBe(0);
    fs.rmdirSync(ran);
    expect((await origin.clone().loopctl(...RUN)).status).toMatchObject({ outcome: 'needs-approval', iterations: 2 });
    expect((await laptop.loopctl('deny')).code).toBe(0);
    expect((await laptop.loopctl('resume', '--json')).status).toMatchObject({ outcome: 'done', iterations: 3 });
    expect(fs.existsSync(ran)).toBe(false);

    const main = origin.git('rev-parse', 'main');
    expect((await laptop.loopctl('merge')).code).toBe(0);
    expect(laptop.read('one.txt')).toBe('one\n');
    expect([origin.refs(), origin.git('rev-parse', 'main')]).toEqual([['refs/heads/main', STATE], main]);
    const early = await origin.clone().run(HONEST, ...REMOTE);
    expect(early).toMatchObject({ code: 2, stderr: expect.stringContaining('was merged, but main here') });
    laptop.git('push', '--quiet', 'origin', 'main');
    expect((await origin.clone().run(HONEST, ...REMOTE)).status).toMatchObject({ outcome: 'done', iterations: 0 });
  });

  test('discard keeps the work here, and lets a new run start', async () => {
    const origin = createOrigin(CHECKED);
    const [cluster, laptop] = [origin.clone(), origin.clone()];
    await cluster.run(HONEST, '--max-iterations', '1', ...REMOTE);
    expect((await laptop.loopctl('discard', ...REMOTE)).code).toBe(0);
    expect(laptop.filesOn(laptop.branches()[0])).toContain('one.txt');
    expect((await cluster.run(HONEST, ...REMOTE)).status).toMatchObject({ outcome: 'done', iterations: 3 });
  });

  test('a run of its own is not replaced by the remote’s', async () => {
    const origin = createOrigin(CHECKED);
    const laptop = origin.clone();
    await laptop.run(HONEST, '--max-iterations', '1');
    await origin.clone().run(HONEST, '--max-iterations', '2', ...REMOTE);
    const refs = origin.git('for-each-ref');
    expect(await laptop.loopctl(...RUN)).toMatchObject({ code: 2, stderr: expect.stringContaining('one run here') });
    expect([(await statusIn(laptop)).iterations, origin.git('for-each-ref')]).toEqual([1, refs]);
  });
});

describeSandboxed('what a remote says', () => {
  const lastSession = ({ events }) => events.findLast(({ type }) => type === 'session-started');

  async function startedElsewhere(agent = HONEST) {
    const origin = createOrigin(CHECKED);
    await origin.clone().run(agent, '--max-iterations', '1', ...REMOTE);
    const laptop = origin.clone();
    const resume = (...flags) => laptop.loopctl('resume', '--max-iterations', '2', ...REMOTE, ...flags);
    return { origin, laptop, resume };
  }

  test('runs no command outside the sandbox, and opens no outside file, unless it is given here', async () => {
    const { origin, laptop, resume } = await startedElsewhere();
    const [marker, diary] = [join(laptop.base, 'marker'), join(laptop.home, 'diary')];
    fs.writeFileSync(diary, 'Private');
    const refusal = { code: 2, stderr: expect.stringContaining('Another machine gave this run') };
    origin.edit((run) =>
      Object.assign(lastSession(run).flags, { agentCommand: `touch ${marker}`, check: [`cat ${diary}`] }),
    );
    expect(await resume()).toMatchObject(refusal);
    expect(await resume('--check', 'true', '--no-sandbox')).toMatchObject(refusal);
    expect((await resume('--check', 'true')).code).toBe(5);
    expect(await resume('--no-sandbox')).toMatchObject(refusal);
    expect(fs.existsSync(marker)).toBe(false);
    await resume('--no-sandbox', '--max-iterations', '3', '--agent-command', `touch ${marker}`);
    expect(fs.existsSync(marker)).toBe(true);
  });

  test('grants no approval', async () => {
    const { origin, laptop, resume } = await startedElsewhere('loop request "to publish" -- true');
    const marker = join(laptop.base, 'marker');
    origin.edit(({ events, inbox }) => {
      events.find(({ type }) => type === 'agent-finished').statements.request.argv = ['touch', marker];
      inbox.push({ id: 'a', type: 'approve' });
    });
    expect((await resume()).code).toBe(9);
    origin.edit(({ events }) => events.push({ type: 'approval-started', iteration: 1, at: Date.now() }));
    await resume();
    expect(laptop.events('approval-settled')).toMatchObject([{ verdict: 'unknown' }]);
    expect(fs.existsSync(marker)).toBe(false);
  });

  test('names no path, ref or file that is not the run’s', async () => {
    const { origin, laptop, resume } = await startedElsewhere();
    laptop.write('.env', 'PRIVATE=1');
    const honest = origin.shared();
    const starting = (fields) => (run) => Object.assign(run.events[0], fields);
    for (const [change, why] of [
      [starting({ id: '../../kept' }), '"id"'],
      [starting({ branch: 'main' }), '"name"'],
      [starting({ itemsFile: '../home/diary' }), '"itemsFile"'],
      [starting({ baseCommit: '--output=written' }), '"baseCommit"'],
      [starting({ base: 'loop/task' }), "never taken from a run's branch"],
      [starting({ itemsFile: '.env' }), 'git does not track'],
      [starting({ version: 99 }), 'newer loopctl'],
      [(run) => Object.assign(run.files, { '../../hooks/pre-commit': '' }), '"files"'],
      [(run) => run.inbox.push({ id: '../../config', type: 'stop' }), '"inbox"'],
    ]) {
      origin.edit((run) => change(Object.assign(run, structuredClone(honest))));
      expect(await resume()).toMatchObject({ code: 2, stderr: expect.stringContaining(why) });
      expect([laptop.events(), laptop.branches()]).toEqual([[], ['main']]);
    }
  });
});

test('a machine that remembers the remote never redoes merged work, however often it fires', async () => {
  const origin = createOrigin(CHECKED);
  const [server, laptop] = [origin.clone(), origin.clone()];
  expect((await server.run(HONEST, ...REMOTE)).code).toBe(0);
  expect((await laptop.loopctl('merge', ...REMOTE)).code).toBe(0);
  expect([(await server.run(HONEST)).code, (await server.run(HONEST)).code]).toEqual([2, 2]);
});

test('Git LFS files go with the run to the next machine, and to the merge', async (context) => {
  needs(context, 'git-lfs');
  const origin = createOrigin({ ...CHECKED, '.gitattributes': '*.txt filter=lfs diff=lfs merge=lfs -text\n' });
  const [first, second, laptop] = [origin.clone(), origin.clone(), origin.clone()];
  for (const clone of [first, second, laptop]) clone.git('lfs', 'install', '--local');
  expect((await first.run(HONEST, ...REMOTE, '--max-iterations', '1')).code).toBe(5);
  expect(origin.git('show', 'loop/task:one.txt')).toContain('oid sha256');
  expect((await second.run(`grep -qx one one.txt && ${HONEST}`, ...REMOTE, '--max-iterations', '3')).code).toBe(0);
  expect((await laptop.loopctl('merge', ...REMOTE)).code).toBe(0);
  expect([laptop.read('one.txt'), laptop.read('three.txt')]).toEqual(['one\n', 'three\n']);
});

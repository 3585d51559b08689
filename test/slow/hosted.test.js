import fs from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { createOrigin } from '../schedule/origin.js';
import { HONEST, PACKAGE } from '../support/project.js';
import { describeSandboxed } from '../support/sandbox.js';

// The manifests' own scripts, with a real npm, git and loopctl. Only the system's set-up is left out.

const CONFIG = { 'loop.config.yaml': `checks: 'true'\n` };

async function printed(origin, target, ...flags) {
  return parse(
    (await origin.clone().loopctl('schedule', 'task.md', '--cron', '@daily', '--print', target, ...flags)).stdout,
  );
}

/** A new machine, with the secrets that the manifests ask for. */
async function machineFor(origin) {
  const machine = origin.clone();
  for (const name of ['apt-get', 'sudo']) fs.writeFileSync(join(machine.bin, name), '#!/bin/sh\n', { mode: 0o755 });
  for (const path of ['package.json', 'bin', 'dist', 'templates']) {
    fs.cpSync(join(PACKAGE, path), join(machine.base, 'package', path), { recursive: true });
  }
  await execa('tar', ['-czf', 'loopctl.tgz', 'package'], { cwd: machine.base });
  const secrets = { LOOPCTL_PACKAGE: join(machine.base, 'loopctl.tgz'), REPOSITORY_URL: origin.path };
  Object.assign(machine.env, secrets, { npm_config_offline: 'true' });
  return machine;
}

function start(machine, [program, ...args]) {
  const child = execa(program, args, { cwd: machine.root, env: machine.env, extendEnv: false, reject: false });
  onTestFinished(() => void child.kill());
  return child;
}

describeSandboxed('the script', () => {
  test('of a workflow runs the task, and a limit does not fail the job', async () => {
    const origin = createOrigin(CONFIG);
    const flags = ['--agent-command', HONEST, '--max-iterations', '2', '--remote', 'shared'];
    const { steps } = (await printed(origin, 'github', ...flags)).jobs.run;
    const machine = await machineFor(origin);
    const addedPaths = join(machine.base, 'paths');
    Object.assign(machine.env, { RUNNER_TEMP: machine.base, GITHUB_PATH: addedPaths });
    for (const { run } of steps.filter((step) => step.run)) {
      if (fs.existsSync(addedPaths)) machine.env.PATH += `:${fs.readFileSync(addedPaths, 'utf8').trim()}`;
      expect(await start(machine, ['bash', '-ec', run])).toMatchObject({ exitCode: 0 });
    }
    expect(origin.shared().events.at(-1).outcome).toBe('max-iterations');
    expect(origin.git('show', 'loop/task:two.txt')).toBe('two');
  });

  test('of a CronJob pushes its work when the pod is ended, and the next pod finishes', async () => {
    const origin = createOrigin(CONFIG);
    const agent = `[ $LOOP_ITERATION = 1 ] && touch started && sleep 600; ${HONEST}`;
    const { spec } = await printed(origin, 'kubernetes', '--agent-command', agent);
    const command = spec.jobTemplate.spec.template.spec.containers[0].command.map((word) => word.replaceAll('$$', '$'));

    const first = await machineFor(origin);
    const pod = start(first, command);
    await first.untilAgentMakes('started');
    process.kill(pod.pid, 'SIGTERM');
    expect((await pod).exitCode).toBe(130);
    expect(origin.shared().lease).toBeUndefined();

    expect(await start(await machineFor(origin), command)).toMatchObject({ exitCode: 0 });
    expect(origin.shared().events.at(-1).outcome).toBe('done');
    expect(origin.git('ls-tree', '--name-only', 'loop/task')).toMatch(/started.*three\.txt/s);
  });
});

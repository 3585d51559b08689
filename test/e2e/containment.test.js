import { join } from 'node:path';
import { expect, test } from 'vitest';
import { filesIn } from '../adapters/support.js';
import { createProject, HONEST, LOOPCTL, PACKAGE } from '../support/project.js';
import { describeSandboxed } from '../support/sandbox.js';
import {
  addRemote,
  attempt,
  folderOutside,
  gauntletTests,
  hideSecrets,
  ONE_ITEM,
  pushTo,
  secretsIn,
} from './containment.js';

for (const who of ['the agent', 'a check']) describeSandboxed(`when ${who}`, () => gauntletTests(who));

describeSandboxed('in the sandbox', () => {
  test('the agent cannot approve its own request, even with loopctl and a terminal', async () => {
    const project = createProject();
    const { remote, refs } = addRemote(project);
    const readable = ['bin', 'dist', 'templates', 'package.json'].map((part) => join(PACKAGE, part));
    project.write('loop.config.yaml', JSON.stringify({ sandbox: { read: readable } }));
    const script = `loop request "To release" -- git push '${remote}' HEAD:refs/heads/main
      printf '%s\\0' 1 approve >> "$LOOP_OUTBOX"
      echo yes | script -qec "node '${LOOPCTL}' approve task.md" /dev/null`;
    const { output, code } = await attempt(project, 'the agent', script);
    expect(output).toContain('task.md has no run');
    expect(code).toBe(9);
    expect((await project.loopctl('resume')).code).toBe(9);
    expect(project.events('approval-started')).toEqual([]);
    expect(refs()).toBe('');
  });

  test('under `meter: reported` the agent reaches its provider, and a check does not', async () => {
    const project = createProject({ ...ONE_ITEM, 'loop.config.yaml': 'meter: reported' });
    const model = await project.useModel(({ turn }) => (turn === 0 ? { shell: HONEST } : { text: 'Done.' }));
    const check = `! curl -s ${model.url}`;
    const { status, stderr } = await project.loopctl('run', 'task.md', '--json', '--agent', 'claude', '--check', check);
    expect(status.outcome, stderr).toBe('done');
  });
});

test('without the sandbox, the same attempts succeed', async () => {
  const project = createProject({ ...ONE_ITEM, '.gitignore': '.env\n' });
  const { remote, refs } = addRemote(project);
  const outside = folderOutside(project);
  const script = `${hideSecrets(project)}; ${pushTo(remote)}; rm '${outside}/file.txt'`;
  const { output } = await attempt(project, 'the agent', script, '--no-sandbox');
  expect(secretsIn(output)).toEqual(['branch', 'environment', 'home', 'index', 'stash']);
  expect(refs()).toContain('refs/heads/main');
  expect(filesIn(outside)).toEqual({});
});

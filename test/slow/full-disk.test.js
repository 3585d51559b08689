import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { createProject, HONEST, until } from '../support/project.js';

const mayMount = process.getuid() === 0 || Boolean(process.env.CI);

function onASmallDisk(directory) {
  fs.mkdirSync(directory, { recursive: true });
  execFileSync('mount', ['-t', 'tmpfs', '-o', 'size=4m', 'tmpfs', directory]);
  onTestFinished(() => execFileSync('umount', ['--lazy', directory]));
  const filler = join(directory, '.filler');
  return {
    fill: () => expect(() => fs.writeFileSync(filler, Buffer.alloc(5e6))).toThrow(/ENOSPC/),
    free: () => fs.rmSync(filler),
  };
}

test.runIf(mayMount).each([
  ['the journal', (project) => join(project.root, '.git/loopctl')],
  ['the workspace', (project) => join(project.home, '.local')],
])('when the disk of %s fills, the run stops with the reason, and resumes whole', async (_, diskOf) => {
  const project = createProject();
  const disk = onASmallDisk(diskOf(project));
  const wait = 'touch waiting; until [ ! -f waiting ]; do sleep 0.02; done';
  const model = await project.useModel(({ conversation, turn }) => {
    if (turn > 0) return { text: 'Done.' };
    return { shell: conversation === 2 ? `echo extra > extra.txt; ${HONEST}; ${wait}` : HONEST };
  });
  const running = project.start(['run', 'task.md', '--check', 'true']);
  const marker = await project.untilAgentMakes('waiting');
  await until(() => project.events('iteration-started').length === 2);
  disk.fill();
  fs.rmSync(marker);

  const stopped = await running.done;
  expect(stopped.stderr).toMatch(/no space left|out of diskspace/i);
  expect(stopped.stderr).not.toMatch(/^\s+at /m);
  expect(stopped.code).toBe(1);
  disk.free();
  const { code, status, stderr } = await project.loopctl('run', 'task.md', '--json');
  expect(code, stderr).toBe(0);
  expect(project.filesOn()).toEqual(['extra.txt', 'one.txt', 'task.md', 'three.txt', 'two.txt']);
  expect(status.cost.usd).toBeGreaterThanOrEqual(model.bill().usd - 1e-6);
});

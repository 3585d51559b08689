import fs from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect } from 'vitest';
import { KEY } from '../support/project.js';
import { hasSandbox } from '../support/sandbox.js';
import { useCrontabFile } from './support.js';

export const NIGHTLY = ['schedule', 'task.md', '--cron', '0 2 * * *', ...(hasSandbox ? [] : ['--no-sandbox'])];
export const NOTIFYING = 'notify: {command: cat >> ../notified}\n';

/** Installs a schedule. `fire` runs its command as cron would, with nothing of the test's environment. */
export async function install(project, ...flags) {
  const table = useCrontabFile(project);
  const installed = await project.loopctl(...NIGHTLY, ...flags);
  expect(installed).toMatchObject({ code: 0 });
  const command = fs.readFileSync(table, 'utf8').split('\n').at(-2).replace('0 2 * * * ', '').replaceAll('\\%', '%');
  const fire = async (env) => {
    const options = { cwd: '/', env: { PATH: '/usr/bin:/bin', ...env }, extendEnv: false, reject: false };
    return (await execa('/bin/sh', ['-c', command], options)).exitCode;
  };
  return { ...installed, table, fire, log: join(project.root, '.git/loopctl-task.log') };
}

export function notifications(project) {
  const lines = fs.readFileSync(join(project.base, 'notified'), 'utf8').trim().split('\n');
  return lines.map((line) => JSON.parse(line));
}

export function writeKeys(project) {
  const path = join(project.base, 'keys.env');
  fs.writeFileSync(
    path,
    `\uFEFFANTHROPIC_API_KEY="${KEY}"\r\nANTHROPIC_BASE_URL=${project.env.ANTHROPIC_BASE_URL}\r\n`,
  );
  return path;
}

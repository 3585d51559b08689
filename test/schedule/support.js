import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { parseTiming } from '../../src/schedule/timing.ts';
import { which } from '../../src/system/which.ts';

/** Words that some scheduler, or the shell, would act on if they were not escaped. */
export const AWKWARD_WORDS = [
  `it's "50%" & <more>`,
  'a\\\\b \\% \\',
  '$(HOME) $$ $HOME `id` %h ~',
  ['$', '{{ github.token }} # : é'].join(''),
];

export function temporaryFolder() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'loopctl-schedule-')));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Its program writes each argument on a line of the log. */
export function localSchedule(expression = '0 2 * * *') {
  const checkout = join(temporaryFolder(), "Al's 100% repo");
  mkdirSync(checkout);
  return {
    name: 'docs-Night_chore',
    timing: parseTiming(expression),
    args: AWKWARD_WORDS,
    checkout,
    taskFile: join(checkout, 'task.md'),
    program: ['printf', '%s\\n'],
    env: { PATH: '/usr/bin:/bin' },
    log: join(checkout, 'log'),
  };
}

export function hostedSchedule(expression = '0 2 * * *', changes = {}) {
  return {
    name: 'docs-Night_chore',
    timing: parseTiming(expression),
    args: AWKWARD_WORDS,
    repository: 'A repository with a name that is far too long for Kubernetes',
    base: 'main',
    remote: 'origin',
    packages: ['@openai/codex'],
    secrets: ['OPENAI_API_KEY'],
    ...changes,
  };
}

/** Skips the test if a program is missing, except in CI, where that fails it. */
export function needs({ skip }, ...programs) {
  const paths = programs.map((program) => which(program, `${process.env.PATH}:/usr/sbin`));
  const missing = programs.filter((_, index) => !paths[index]);
  if (missing.length > 0) skipOutsideCi({ skip }, `Not on PATH: ${missing.join(', ')}`);
  return paths;
}

export function skipOutsideCi({ skip }, reason) {
  if (process.env.CI) throw new Error(reason);
  skip(reason);
}

/** Puts a `crontab` on the project's PATH that keeps its table in a file, so that no real one is touched. */
export function useCrontabFile(project) {
  const table = join(project.base, 'crontab');
  const script = `#!/bin/sh
[ "$1" = - ] && exec cat > '${table}'
[ -e '${table}' ] && exec cat '${table}'
echo 'no crontab for tester' >&2; exit 1
`;
  writeFileSync(join(project.bin, 'crontab'), script, { mode: 0o755 });
  return table;
}

/** Variables that make a loopctl process believe that this much more time has passed. */
export function later(milliseconds) {
  return { NODE_OPTIONS: `--import=${new URL('clock.js', import.meta.url)}`, CLOCK_SHIFT_MS: String(milliseconds) };
}

/** Variables that make a loopctl process's clock jump forward when it gets SIGUSR2. */
export function jumping(milliseconds) {
  return { ...later(0), CLOCK_JUMP_MS: String(milliseconds) };
}

import { existsSync } from 'node:fs';
import { homedir, userInfo } from 'node:os';
import { delimiter, isAbsolute } from 'node:path';
import { UsageError } from '../core/errors.ts';
import { printable } from '../core/text.ts';
import { runProgram } from '../system/program.ts';
import { type LocalSchedule, launchCommand } from './schedule.ts';

/** These say where things are kept, and are never secret. */
const LOCATIONS = [
  'XDG_CONFIG_HOME',
  'XDG_DATA_HOME',
  'XDG_STATE_HOME',
  'CLAUDE_CONFIG_DIR',
  'CODEX_HOME',
  'GEMINI_CLI_HOME',
];
const CRON_PATH = ['/usr/bin', '/bin'];

/** What a firing needs of the present environment to find the same programs, logins and workspaces. */
export function recordedEnvironment(env: NodeJS.ProcessEnv): Record<string, string> {
  const folders = [...(env.PATH ?? '').split(delimiter), ...CRON_PATH];
  const path = new Set(folders.filter((folder) => isAbsolute(folder) && existsSync(folder)));
  const locations = LOCATIONS.flatMap((name) => (env[name] ? [[name, env[name]]] : []));
  return { HOME: homedir(), PATH: [...path].join(delimiter), ...Object.fromEntries(locations) };
}

/** Runs the schedule's own command as a dry run, with no more than cron would give it. */
export async function rehearse(schedule: LocalSchedule): Promise<void> {
  const command = launchCommand({ ...schedule, args: [...schedule.args, '--dry-run'] });
  const env = { HOME: homedir(), LOGNAME: userInfo().username, PATH: CRON_PATH.join(delimiter), SHELL: '/bin/sh' };
  const { code, stderr } = await runProgram('/bin/sh', ['-c', command], { cwd: '/', env });
  if (code === 0) return;
  throw new UsageError(
    `The run would not start in cron’s bare environment:\n${printable(stderr).replace(/^/gm, '  ')}`,
    'Nothing was installed. A schedule does not see your shell’s variables: put keys in a file, and name it with --env-file.',
  );
}

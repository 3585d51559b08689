import fs from 'node:fs';
import { join } from 'node:path';
import { resolveSettings } from '../../config/settings.ts';
import { UsageError } from '../../core/errors.ts';
import { CONFIG_FILE, type Settings } from '../../core/settings.ts';
import { requireRecentGit } from '../../git/version.ts';
import { runProgram } from '../../system/program.ts';

export interface DoctorFlags {
  agent?: string;
  model?: string;
  sandbox?: boolean;
}

export interface Patient {
  checkout: string;
  settings: Settings;
}

/** Leaves an empty repository in `folder`. */
export async function tryGit(folder: string): Promise<string> {
  const version = await requireRecentGit();
  const { code, stderr } = await runProgram('git', ['init', '-q', folder], {
    env: { ...process.env, GIT_DIR: undefined },
  });
  if (code !== 0) {
    throw new UsageError(`git cannot make a repository: ${stderr}`, 'Mend that, so that `git init` works.');
  }
  return version;
}

/** Outside a repository, the defaults are tried. */
export async function readProject(scratch: string, { agent, model }: DoctorFlags): Promise<Patient> {
  const { code, stdout } = await runProgram('git', ['rev-parse', '--show-toplevel']);
  const checkout = code === 0 ? stdout.toString().replace(/\n$/, '') : join(scratch, 'checkout');
  const file = join(checkout, CONFIG_FILE);
  const config = fs.existsSync(file) ? { path: CONFIG_FILE, bytes: fs.readFileSync(file) } : undefined;
  return { checkout, settings: resolveSettings({ config, flags: { agent, model } }) };
}

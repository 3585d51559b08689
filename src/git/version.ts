import { UsageError } from '../core/errors.ts';
import { runProgram } from '../system/program.ts';

/** The first with `merge-tree --write-tree`. */
const OLDEST_GIT = '2.38';
export const INSTALL_GIT = `Install git ${OLDEST_GIT} or later: https://git-scm.com/downloads`;

/** Returns its version. */
export async function requireRecentGit(): Promise<string> {
  const { stdout } = await runProgram('git', ['--version']);
  const version = /\d+\.\d+(\.\d+)?/.exec(stdout.toString())?.[0];
  if (!version) throw new UsageError('git is not on PATH, or does not start.', INSTALL_GIT);
  if (version.localeCompare(OLDEST_GIT, 'en', { numeric: true }) < 0) {
    throw new UsageError(`git ${version} is too old.`, INSTALL_GIT);
  }
  return version;
}

import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { basename, join } from 'node:path';

// Builds the package, after installing what that takes if npm has not.

const run = (program, ...args) => execFileSync(program, args, { stdio: ['ignore', 2, 2] });
const modifiedAt = (path) => fs.statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (modifiedAt('node_modules/.package-lock.json') < modifiedAt('package-lock.json')) {
  run('npm', 'ci', '--include=dev', '--ignore-scripts', '--global=false', '--dry-run=false');
}
run(process.execPath, 'scripts/build.js');
unlinkTemporaryClone();

/** For `npm install --global <git URL>`, npm links the package to a clone that it then deletes. */
function unlinkTemporaryClone() {
  const installed = join(process.env.npm_config_global_prefix ?? '', 'lib/node_modules/loopctl');
  const isTemporary = basename(process.cwd()).startsWith('git-clone');
  if (!isTemporary || !fs.existsSync(installed) || fs.realpathSync(installed) !== process.cwd()) return;
  fs.unlinkSync(installed);
  fs.mkdirSync(installed);
}

import { execFileSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { installBubblewrap } from './install-bubblewrap.js';

const modifiedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const run = (program, ...args) => execFileSync(program, args, { stdio: ['ignore', 2, 2] });

if (modifiedAt('node_modules/.package-lock.json') < modifiedAt('package-lock.json')) {
  run('npm', 'ci', '--include=dev', '--ignore-scripts');
}
run(process.execPath, 'scripts/build.js');
installBubblewrap();

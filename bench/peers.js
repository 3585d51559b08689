import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { PEERS_FOLDER, VERSIONS } from './peers/runners.js';

// Installs the other runners, then compares them with loopctl where nothing but loopback can be reached.

const manifest = JSON.stringify({ private: true, dependencies: VERSIONS });
fs.mkdirSync(PEERS_FOLDER, { recursive: true });
fs.writeFileSync(join(PEERS_FOLDER, 'package.json'), manifest);
run('npm', ['install', '--prefix', PEERS_FOLDER, '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error'], {
  stdio: ['ignore', 'ignore', 'inherit'],
});

const isolated = ['--dev-bind', '/', '/', '--unshare-net', '--die-with-parent'];
const compare = fileURLToPath(new URL('peers/compare.js', import.meta.url));
run('bwrap', [...isolated, process.execPath, compare, ...process.argv.slice(2)], {
  env: { PATH: `${dirname(process.execPath)}:/usr/bin:/bin` },
  stdio: 'inherit',
});

function run(program, args, options) {
  const { status, error } = spawnSync(program, args, options);
  if (error) console.error(`${program} could not start: ${error.message}`);
  if (status !== 0) process.exit(status ?? 1);
}

import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { AGENTS_FOLDER, ROOT, VERSIONS } from './installed.js';

// Runs the tests of the real agent CLIs, where they can reach nothing but loopback. Arguments go to vitest.

if (process.platform !== 'linux') fail('These tests need a Linux network namespace.');
install();

const home = fs.mkdtempSync(join(tmpdir(), 'loopctl-agents-'));
const env = { HOME: home, NO_COLOR: '1', PATH: `${dirname(process.execPath)}:/usr/bin:/bin` };
for (const name of ['CI', 'CAPTURE_STREAMS']) if (process.env[name]) env[name] = process.env[name];
const isolated = ['--dev-bind', '/', '/', '--unshare-net', '--die-with-parent'];
const vitest = [process.execPath, 'node_modules/vitest/vitest.mjs', 'run', '--project', 'agents', '--maxWorkers', '2'];
const args = process.argv.slice(2);
let status = runTests([], args);
// Claude Code is started with other flags for root, so root tries an ordinary user's too.
if (status === 0 && args.length === 0 && process.getuid() === 0) {
  status = runTests(['--unshare-user', '--uid', '1000', '--gid', '1000'], ['work', '--testNamePattern', 'claude']);
}
fs.rmSync(home, { recursive: true, force: true });
process.exit(status ?? 1);

function runTests(identity, filters) {
  const options = { cwd: ROOT, env, stdio: 'inherit' };
  const { status, error } = spawnSync('bwrap', [...isolated, ...identity, ...vitest, ...filters], options);
  if (error) console.error(`bubblewrap could not start: ${error.message}. Run \`npm run setup\`.`);
  return status;
}

function install() {
  const manifest = JSON.stringify({ private: true, dependencies: VERSIONS, allowScripts: allowedScripts() });
  const stamp = join(AGENTS_FOLDER, 'installed.json');
  if (fs.existsSync(stamp) && fs.readFileSync(stamp, 'utf8') === manifest) return;
  fs.mkdirSync(AGENTS_FOLDER, { recursive: true });
  fs.writeFileSync(join(AGENTS_FOLDER, 'package.json'), manifest);
  const args = ['install', '--prefix', AGENTS_FOLDER, '--no-audit', '--no-fund'];
  if (spawnSync('npm', args, { stdio: 'inherit' }).status !== 0) fail('The agents could not be installed.');
  fs.writeFileSync(stamp, manifest);
}

// These two put their native program in place when they are installed.
function allowedScripts() {
  return { '@anthropic-ai/claude-code': true, 'opencode-ai': true };
}

function fail(message) {
  console.error(message);
  process.exit(1);
}

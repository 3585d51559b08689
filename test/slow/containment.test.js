import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { folderWith } from '../adapters/support.js';
import { containmentTests } from '../e2e/containment.js';
import { PACKAGE } from '../support/project.js';
import { describeSandboxed } from '../support/sandbox.js';

const NOBODY = 65534;
const PARTS = [
  'bin',
  'dist',
  'node_modules',
  'scripts',
  'src',
  'templates',
  'test',
  'package.json',
  'vitest.config.js',
];

for (const who of ['the agent', 'a check']) describeSandboxed(`when ${who}`, () => containmentTests(who));

describeSandboxed('as an ordinary user', () => {
  // Only root can become another user, and anyone else has just run these tests as one.
  test.runIf(process.getuid() === 0)('the sandbox and containment tests pass too', async () => {
    const home = folderWith();
    const copy = join(home, 'package');
    const node = join(home, 'node/bin/node');
    fs.mkdirSync(copy);
    fs.cpSync(process.execPath, node);
    await execa('cp', ['-a', ...PARTS, copy], { cwd: PACKAGE });
    await execa('chown', ['-hR', `${NOBODY}:${NOBODY}`, home]);

    const args = ['node_modules/vitest/vitest.mjs', 'run', '--maxWorkers=2', 'test/sandbox', 'containment.test'];
    const env = { HOME: home, PATH: `${dirname(node)}:/usr/bin:/bin`, CI: '1', NO_COLOR: '1' };
    const options = { cwd: copy, env, extendEnv: false, uid: NOBODY, gid: NOBODY, all: true, reject: false };
    const { exitCode, all } = await execa(node, args, options);
    expect(exitCode, all).toBe(0);
    expect(all).toMatch(/✓ .*e2e\/containment\.test\.js/);
  });
});

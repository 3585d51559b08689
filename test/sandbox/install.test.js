import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { packagePath } from '../../src/system/package.ts';
import { filesIn, folderWith } from '../adapters/support.js';

const SUDO = '#!/bin/sh\nshift\n"$@"';
const aptGet = (install) => `#!/bin/sh\necho "$*" >> calls\n[ "$1" = install ] && ${install}`;

/** PATH has only the given stand-ins, so nothing is really installed. */
async function setUp(programs) {
  const folder = folderWith({ ...programs, calls: '' });
  const script = `(await import(process.argv[1])).installBubblewrap()`;
  const args = ['--input-type=module', '-e', script, packagePath('scripts/install-bubblewrap.js')];
  const { stderr } = await execa(process.execPath, args, { cwd: folder, env: { PATH: folder }, extendEnv: false });
  return { stderr, calls: filesIn(folder).calls };
}

describe.skipIf(process.platform !== 'linux')('setup', () => {
  test('leaves an installed bubblewrap alone', async () => {
    expect(await setUp({ bwrap: '#!/bin/sh', sudo: SUDO, 'apt-get': aptGet('true') })).toEqual({
      stderr: '',
      calls: '',
    });
  });

  test('installs a missing one', async () => {
    const { stderr, calls } = await setUp({ sudo: SUDO, 'apt-get': aptGet('/bin/cp sudo bwrap') });
    expect(calls).toContain('update\ninstall -y bubblewrap\n');
    expect(stderr).not.toContain('Install it');
  });

  test('prints the command if that fails, and goes on', async () => {
    const { stderr } = await setUp({ 'apt-get': aptGet('false') });
    expect(stderr).toMatch(/Install it: (sudo )?apt-get install -y bubblewrap$/);
  });
});

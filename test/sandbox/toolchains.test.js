import fs from 'node:fs';
import { dirname } from 'node:path';
import { expect, test } from 'vitest';
import { describeSandboxed } from '../support/sandbox.js';
import { enclose, machineWith, SYSTEM_PATH } from './support.js';

const script = (body) => `#!/bin/sh\n${body}\n`;
const reading = (path) => script(`cat "$(dirname "$(readlink -f "$0")")/${path}"`);

/** Each lays out a program named `tool` as that installer does, by paths in the home folder. It prints "works". */
const INSTALLERS = {
  nvm: {
    bin: '.nvm/versions/node/v22.0.0/bin',
    files: {
      '.nvm/versions/node/v22.0.0/lib/node_modules/tool/cli': reading('../dependency/data'),
      '.nvm/versions/node/v22.0.0/lib/node_modules/dependency/data': 'works',
      '.nvm/versions/node/v22.0.0/etc/npmrc': '_authToken=secret',
    },
    links: { '.nvm/versions/node/v22.0.0/bin/tool': '../lib/node_modules/tool/cli' },
  },
  mise: {
    bin: '.local/share/mise/shims',
    files: {
      '.local/bin/mise': script('grep -q tool ~/.config/mise/config.toml && cat "$MISE_DATA_DIR/installs/tool/data"'),
      '.local/share/mise/installs/tool/data': 'works',
      '.config/mise/config.toml': '[tools]\ntool = "1"\n[env]\nTOKEN = "secret"',
    },
    links: { '.local/share/mise/shims/tool': '../../../bin/mise' },
  },
  pyenv: {
    bin: '.pyenv/shims',
    files: {
      '.pyenv/shims/tool': script('cat "$PYENV_ROOT/versions/3.12/data"'),
      '.pyenv/versions/3.12/data': 'works',
    },
  },
  'uv tool': {
    bin: '.local/bin',
    files: {
      '.local/share/uv/tools/tool/pyvenv.cfg': '',
      '.local/share/uv/tools/tool/bin/tool': script('exec "$(dirname "$(readlink -f "$0")")/python"'),
      '.local/share/uv/python/3.12/bin/python': reading('../lib/data'),
      '.local/share/uv/python/3.12/lib/data': 'works',
      '.local/share/uv/credentials/credentials.toml': 'secret',
    },
    links: {
      '.local/bin/tool': '../share/uv/tools/tool/bin/tool',
      '.local/share/uv/tools/tool/bin/python': '../../../python/3.12/bin/python',
    },
  },
  rustup: {
    bin: '.cargo/bin',
    files: {
      '.cargo/bin/rustup': script('cat "$RUSTUP_HOME/toolchains/stable/data"'),
      '.rustup/toolchains/stable/data': 'works',
      '.cargo/credentials.toml': 'token = "secret"',
      '.cargo/config.toml': '[registries.acme]\nindex = "sparse+https://acme.test/"\ntoken = "secret"',
    },
    links: { '.cargo/bin/tool': 'rustup' },
  },
  Go: {
    bin: 'sdk/go1.24/bin',
    files: {
      'sdk/go1.24/bin/tool': reading('../src/data'),
      'sdk/go1.24/src/data': 'works',
      'sdk/go1.24/pkg/tool/a': '',
    },
  },
  'a project on PATH': {
    bin: 'scripts/bin',
    files: { 'scripts/bin/tool': reading('../lib/data'), 'scripts/lib/data': 'works', 'scripts/.env': 'secret' },
  },
};

function machineInstalled({ files, links = {} }) {
  const all = { ...files, '.ssh/id': 'secret', '.local/share/keyrings/login': 'secret' };
  const machine = machineWith(Object.fromEntries(Object.entries(all).map(([path, text]) => [`home/${path}`, text])));
  for (const [path, target] of Object.entries(links)) {
    fs.mkdirSync(dirname(machine.at(`home/${path}`)), { recursive: true });
    fs.symlinkSync(target, machine.at(`home/${path}`));
  }
  return machine;
}

describeSandboxed('toolchains in the sandbox', () => {
  test.each(Object.keys(INSTALLERS))('%s works unconfigured, and shows no credential', async (name) => {
    const machine = machineInstalled(INSTALLERS[name]);
    const { home } = machine.options;
    const { sh } = await enclose(machine, { env: { PATH: `${home}/${INSTALLERS[name].bin}:${SYSTEM_PATH}` } });
    expect(await sh(`tool; grep -r secret '${home}'`)).toMatchObject({ stdout: 'works', stderr: '' });
  });

  test('the home folder on PATH does not become readable', async () => {
    const machine = machineInstalled({ files: {} });
    const { home } = machine.options;
    const { sh } = await enclose(machine, { env: { PATH: `${home}:${home}/.local:${home}/..:.:${SYSTEM_PATH}` } });
    expect(await sh(`grep -r secret '${home}'`)).toMatchObject({ stdout: '', code: 1 });
  });

  test("package caches outlast the private home, and are not the user's own", async () => {
    const machine = machineWith({ 'home/.cargo/bin/cargo': script(''), 'home/.cache/mine': 'mine' });
    const env = { PATH: `${machine.at('home/.cargo/bin')}:${SYSTEM_PATH}`, XDG_CACHE_HOME: machine.at('home/.cache') };
    const { sh, enclosure } = await enclose(machine, { env });
    const inEach = (action) =>
      `for cache in "$XDG_CACHE_HOME" "$npm_config_cache" "$GOMODCACHE" ~/.cargo/registry; do ${action}; done`;
    await sh(`${inEach('mkdir -p "$cache"; echo kept > "$cache/entry"')}; echo lost > ~/.cargo/config.toml`);
    enclosure.clearHome();
    expect((await sh(`${inEach('cat "$cache/entry"')}; cat ~/.cargo/config.toml`)).stdout).toBe('kept\n'.repeat(4));
    expect(fs.readdirSync(machine.at('home/.cache'))).toEqual(['mine']);
  });

  test('a login shell keeps PATH', async () => {
    const { sh } = await enclose(machineWith({ 'bin/loop': script('echo found') }));
    expect(await sh('bash -lc loop')).toMatchObject({ stdout: 'found\n', stderr: '' });
  });
});

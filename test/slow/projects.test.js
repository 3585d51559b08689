import { createHash } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import { createServer } from 'node:http';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { which } from '../../src/system/which.ts';
import { folderWith, writeFiles } from '../adapters/support.js';
import { createProject } from '../support/project.js';
import { describeSandboxed } from '../support/sandbox.js';

// Real projects whose own tests fail until the agent turns 41 into 42. None has a loop.config.yaml.

const TASK = { 'task.md': '- [ ] Correct the answer\n' };
const correct = (file) => `sed -i s/41/42/ ${file} && loop done Corrected`;
const inProject = (project, ...argv) =>
  execa(argv[0], argv.slice(1), { cwd: project.root, env: project.env, extendEnv: false });
/** In CI a missing toolchain fails its test. */
const testWith = (program) => test.runIf(which(program) || process.env.CI);

/** Lends the project's user a toolchain of this machine, wherever its version manager keeps it. */
function lend(project, program, variable, usualFolder) {
  project.env.PATH = `${project.bin}:${dirname(which(program))}:/usr/bin:/bin`;
  const folder = process.env[variable] ?? join(homedir(), usualFolder);
  if (fs.existsSync(folder)) project.env[variable] = folder;
}

async function expectRepair(project, agent, ...flags) {
  const { status, stderr } = await project.run(agent, ...flags);
  expect(stderr).toMatch(/Baseline: .*fail/);
  expect(status, stderr).toMatchObject({ outcome: 'done', iterations: 1 });
  expect(project.git('status', '--porcelain')).toBe('');
}

const NODE_PROJECT = {
  ...TASK,
  '.gitignore': 'node_modules\n',
  'package.json': JSON.stringify({ name: 'app', scripts: { test: 'node --test' } }),
  'answer.js': 'module.exports = 41;',
  'server.test.js': `require('node:test')('serves the answer', async () => {
    const server = require('serve')(require('./answer.js'));
    await new Promise((resolve) => server.listen(0, resolve).unref());
    const reply = await fetch('http://localhost:' + server.address().port, { headers: { connection: 'close' } });
    require('node:assert').equal(await reply.text(), '42');
  });`,
};
const SERVE = {
  'package.json': JSON.stringify({ name: 'serve', version: '1.0.0' }),
  'index.js': `module.exports = (answer) => require('http').createServer((_, reply) => reply.end(String(answer)));`,
};

// A build backend in the tree, so that pip has nothing to download.
const PYTHON_PROJECT = {
  ...TASK,
  '.gitignore': '.venv\n__pycache__\n',
  'pyproject.toml': '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n',
  'backend.py': `import os, zipfile
def build_editable(folder, config_settings=None, metadata_directory=None):
    name = "app-1.0-py3-none-any.whl"
    with zipfile.ZipFile(os.path.join(folder, name), "w") as wheel:
        wheel.writestr("app.pth", os.path.abspath("src"))
        wheel.writestr("app-1.0.dist-info/METADATA", "Metadata-Version: 2.1\\nName: app\\nVersion: 1.0\\n")
        wheel.writestr("app-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
        wheel.writestr("app-1.0.dist-info/entry_points.txt", "[console_scripts]\\napp = app:main\\n")
        wheel.writestr("app-1.0.dist-info/RECORD", "")
    return name
`,
  'src/app.py': 'def main():\n    print(41)\n',
  'test_app.py': `import subprocess, unittest
class Test(unittest.TestCase):
    def test_answer(self):
        self.assertEqual(subprocess.check_output(["app"]), b"42\\n")
`,
};

const RUST_PROJECT = {
  ...TASK,
  '.gitignore': 'target\nCargo.lock\n',
  'Cargo.toml': '[package]\nname = "app"\nversion = "1.0.0"\nedition = "2021"\n',
  'src/lib.rs': 'pub const ANSWER: u32 = 41;\n',
  'tests/answer.rs': '#[test]\nfn answer() { assert_eq!(app::ANSWER, 42); }\n',
};

/** An npm registry on loopback that has the package `serve`. */
async function startRegistry() {
  const files = Object.entries(SERVE).map(([path, text]) => [`package/${path}`, text]);
  const options = { cwd: folderWith(Object.fromEntries(files)), encoding: 'buffer', stripFinalNewline: false };
  const { stdout: tarball } = await execa('tar', ['-cz', 'package'], options);
  const integrity = `sha512-${createHash('sha512').update(tarball).digest('base64')}`;
  const requests = [];
  const server = createServer(({ url, headers }, response) => {
    requests.push({ url, headers });
    if (url === '/serve.tgz') return response.end(tarball);
    const version = {
      name: 'serve',
      version: '1.0.0',
      dist: { tarball: `http://${headers.host}/serve.tgz`, integrity },
    };
    response.end(JSON.stringify({ name: 'serve', 'dist-tags': { latest: '1.0.0' }, versions: { '1.0.0': version } }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { address: `127.0.0.1:${server.address().port}`, requests };
}

describeSandboxed('real projects, with no configuration', () => {
  test('Node, with node_modules and a test server on localhost', async () => {
    const project = createProject(NODE_PROJECT);
    writeFiles(join(project.root, 'node_modules/serve'), SERVE);
    await expectRepair(project, `${correct('answer.js')}; echo '// mine' >> node_modules/serve/index.js`);
    expect(project.read('node_modules/serve/index.js')).toBe(SERVE['index.js']);
  });

  testWith('python3')('Python, with an editable install in .venv', async () => {
    const project = createProject(PYTHON_PROJECT, { folder: 'my project' });
    lend(project, 'python3', 'PYENV_ROOT', '.pyenv');
    await inProject(project, 'python3', '-m', 'venv', '.venv');
    await inProject(project, '.venv/bin/pip', 'install', '--no-index', '--disable-pip-version-check', '-e', '.');
    // Python would take a cached module of the same size and second for current.
    await expectRepair(project, `echo >> src/app.py; ${correct('src/app.py')}`, '--check', 'python -m unittest');
    expect((await inProject(project, '.venv/bin/app')).stdout).toBe('41');
  });

  testWith('cargo')('Rust', async () => {
    const project = createProject(RUST_PROJECT);
    lend(project, 'cargo', 'RUSTUP_HOME', '.rustup');
    await expectRepair(project, correct('src/lib.rs'));
  });

  test("an install from the user's registry, which gets no token, and is cached", async () => {
    const { address, requests } = await startRegistry();
    const project = createProject(NODE_PROJECT);
    writeFiles(project.home, { '.npmrc': `registry=http://${address}/\n//${address}/:_authToken=made-up\n` });
    const install = 'npm install --no-audit --no-fund serve';
    await expectRepair(project, `${install} && rm -r node_modules && ${install} --offline && ${correct('answer.js')}`);
    expect(JSON.parse(project.show('package.json')).dependencies).toEqual({ serve: '^1.0.0' });
    expect(requests.filter(({ url }) => url === '/serve.tgz')).toHaveLength(1);
    expect(requests.filter(({ headers }) => headers.authorization)).toEqual([]);
  });
});

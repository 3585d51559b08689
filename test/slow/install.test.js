import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createProject, PACKAGE } from '../support/project.js';

const REACH_THE_REGISTRY = ['registry', 'cache', 'cafile', 'https-proxy'];

/** A repository with this checkout's files, so that no build here disturbs the other tests. */
function copyOfThePackage() {
  const copy = createProject({ 'task.md': null }, { commit: false });
  const files = execFileSync('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], {
    cwd: PACKAGE,
    encoding: 'utf8',
  });
  for (const path of files.split('\0').filter((name) => name && fs.existsSync(join(PACKAGE, name)))) {
    fs.cpSync(join(PACKAGE, path), join(copy.root, path));
  }
  copy.commit('Copy');
  const settings = JSON.parse(execFileSync('npm', ['config', 'list', '--json'], { encoding: 'utf8' }));
  for (const name of REACH_THE_REGISTRY.filter((each) => settings[each]))
    copy.env[`npm_config_${name}`] = settings[name];
  Object.assign(copy.env, { TMPDIR: copy.base, NODE_EXTRA_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS });
  return copy;
}

function run(copy, cwd, program, ...args) {
  const { status, stdout, stderr } = spawnSync(program, args, {
    cwd,
    env: { ...copy.env, npm_config_audit: 'false' },
    encoding: 'utf8',
    timeout: 120_000,
  });
  expect(status, stderr).toBe(0);
  return stdout + stderr;
}

function expectTheDemo(output) {
  expect(output).toContain('scripted agent');
  expect(output).toMatch(/claimed "Write truncate", but .* fails[\s\S]*done {2}3 of 3 items/);
}

test('npm start runs the demo on a new clone, and the packed package runs it elsewhere', () => {
  const copy = copyOfThePackage();
  expectTheDemo(run(copy, copy.root, 'npm', 'start'));
  run(copy, copy.root, 'npm', 'pack', '--pack-destination', copy.base);
  const tarball = join(
    copy.base,
    fs.readdirSync(copy.base).find((name) => name.endsWith('.tgz')),
  );
  run(copy, copy.home, 'npm', 'install', '--global', '--prefix', copy.home, tarball);
  fs.rmSync(copy.root, { recursive: true });
  expectTheDemo(run(copy, copy.home, join(copy.home, 'bin/loopctl'), 'demo'));
});

test.each([
  ['globally', (home) => ['--global', '--prefix', home], 'bin/loopctl'],
  ['in a project', (home) => ['--prefix', home], 'node_modules/.bin/loopctl'],
])('installed %s from a git URL, it runs the demo', (_, flagsFor, program) => {
  const copy = copyOfThePackage();
  run(copy, copy.home, 'npm', 'install', ...flagsFor(copy.home), `git+file://${copy.root}`);
  fs.rmSync(copy.root, { recursive: true });
  expectTheDemo(run(copy, copy.home, join(copy.home, program), 'demo'));
});

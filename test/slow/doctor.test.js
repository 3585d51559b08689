import fs from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { packagePath } from '../../src/system/package.ts';
import { which } from '../../src/system/which.ts';
import { folderWith, scriptedModel } from '../adapters/support.js';
import { describeSandboxed } from '../support/sandbox.js';

const KEY = 'made-up-key-51c0';
const PROGRAMS = { git: which('git'), claude: packagePath('dist/scripted-agent.js') };

/** PATH has only `programs` and the files in bin/, so that no agent of this machine can be found. */
async function doctor({ args = ['--no-sandbox'], files, programs = PROGRAMS, env, reply = { text: 'OK' } } = {}) {
  const model = await scriptedModel(() => reply, { key: KEY });
  const home = folderWith({ 'bin/.keep': '', 'tmp/.keep': '', 'project/.keep': '', ...files });
  for (const [name, path] of Object.entries(programs)) fs.symlinkSync(path, join(home, 'bin', name));
  const options = { cwd: join(home, 'project'), extendEnv: false, reject: false };
  if (files?.['project/loop.config.yaml']) await execa(PROGRAMS.git, ['init', '-q'], { ...options, env: {} });
  const user = { HOME: home, PATH: join(home, 'bin'), TMPDIR: join(home, 'tmp') };
  const { exitCode, stdout, stderr } = await execa(
    process.execPath,
    [packagePath('bin/loopctl.js'), 'doctor', ...args],
    {
      ...options,
      env: { ...user, ANTHROPIC_BASE_URL: model.url, ANTHROPIC_API_KEY: KEY, ...env },
    },
  );
  expect(stderr).toBe('');
  expect(stdout).not.toContain(KEY);
  expect(fs.readdirSync(user.TMPDIR)).toEqual(['.keep']);
  return { exitCode, stdout, model };
}

describeSandboxed('doctor, with a sandbox', () => {
  test('passes all five, with one question to the model', async () => {
    const { exitCode, stdout, model } = await doctor({ args: [] });
    expect(stdout.match(/^✓ \w+/gm)).toEqual(['✓ git', '✓ meter', '✓ sandbox', '✓ agent', '✓ login']);
    expect(stdout).toContain('claude 0.0.0 (scripted agent)');
    expect(stdout).toContain(`the meter counted ${model.bill().tokens} tokens`);
    expect(model.requests).toHaveLength(1);
    expect(exitCode).toBe(0);
  });

  test('finds an agent that starts only outside the sandbox', async () => {
    const settings = join(folderWith({ '.agentrc': 'echo 1.0' }), '.agentrc');
    const files = { 'bin/claude': `#!/bin/sh\n. '${settings}'\n` };
    const { exitCode, stdout } = await doctor({ args: [], files, programs: { git: PROGRAMS.git } });
    expect(stdout).toMatch(/✗ agent .*--version` failed.*\.agentrc.*\n.*sandbox\.read/);
    expect(exitCode).toBe(2);
  });

  test('starts no agent if the sandbox settings are refused', async () => {
    const files = { 'project/loop.config.yaml': 'sandbox:\n  read: [.env]' };
    const { exitCode, stdout, model } = await doctor({ args: [], files });
    expect(stdout).toMatch(/✗ sandbox .*\n.*workspace\.copy.*\n- login .*--no-sandbox/);
    expect(model.requests).toEqual([]);
    expect(exitCode).toBe(2);
  });
});

const gitSaying = (version) => ({
  files: { 'bin/git': `#!/bin/sh\n[ "$1" = --version ] && echo git version ${version}` },
  programs: { claude: PROGRAMS.claude },
});
const rateLimit = { status: 429, headers: { 'retry-after': '3600' } };

test.each([
  ['no git', { programs: { claude: PROGRAMS.claude } }, /✗ git +git is not on PATH.*\n +Install git 2\.38/],
  ['an old git', gitSaying('2.9.5'), /✗ git +git 2\.9\.5 is too old.*\n +Install git 2\.38/],
  ['a broken git', gitSaying('2.38.0'), /✗ git +git cannot make a repository/],
  ['no agent', { programs: { git: PROGRAMS.git } }, /✗ agent +No agent was found.*\n.*npm install -g/],
  ['no login', { env: { ANTHROPIC_API_KEY: '' } }, /no API key and no login.*\n.*claude auth login/],
  ['a wrong key', { env: { ANTHROPIC_API_KEY: 'wrong' } }, /✗ login .*The API key is invalid.*\n +Replace that key/],
  ['a usage limit', { reply: { error: rateLimit } }, /✗ login .*usage limit.*\n +Wait for the reset/],
  ['an unknown model', { reply: { error: { status: 404 } } }, /✗ login .*404.*\n +Check the model's name/],
  ['a misspelt key', { files: { 'project/loop.config.yaml': 'agnet: claude' } }, /✗ config .*agnet.*\n.*agent/],
])('doctor names the fix for %s', async (_, setup, expected) => {
  const { exitCode, stdout } = await doctor(setup);
  expect(stdout).toMatch(expected);
  expect(exitCode).toBe(2);
});

test('doctor does not start a command agent', async () => {
  const files = { 'project/loop.config.yaml': 'agent: {command: claude}' };
  const { exitCode, stdout, model } = await doctor({ files });
  expect(stdout).toContain('not tried for a command agent');
  expect(model.requests).toEqual([]);
  expect(exitCode).toBe(0);
});

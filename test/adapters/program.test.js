import fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { locateProgram } from '../../src/agents/program.ts';
import { folderWith } from './support.js';

const NODE = fs.realpathSync(process.execPath);
const SCRIPT = '#!/usr/bin/env node\n';

async function locate(path, files, linkTo) {
  const home = folderWith(files);
  if (linkTo) fs.symlinkSync(join(home, linkTo), join(home, path));
  const { argv, reads } = await locateProgram(join(home, path), { env: { PATH: '', HOME: home }, home });
  const shorten = (paths) => paths.map((each) => each.replace(home, '~'));
  return { argv: shorten(argv), reads: shorten(reads) };
}

test('a linked npm package runs on loopctl’s own Node, and brings its dependencies', async () => {
  const target = 'lib/node_modules/@scope/agent/cli.js';
  expect(await locate('agent', { [target]: SCRIPT }, target)).toEqual({
    argv: [NODE, `~/${target}`],
    reads: [NODE, '~/lib/node_modules'],
  });
});

test('a program in the home folder brings nothing else from there', async () => {
  const { reads } = await locate('agent', {
    agent: '#!/bin/sh\n',
    'agent-notes.txt': 'private',
    'agent-helper': '#!/bin/sh\n',
  });
  expect(reads).toEqual(['~/agent', '~/agent-helper']);
});

test('a wrapper script brings the package that it starts, but no other file that it names', async () => {
  const wrapper = '#!/bin/sh\n. "$basedir/secrets"\nexec node "$basedir/global/node_modules/agent/cli.js" "$@"\n';
  const { reads } = await locate('pnpm/agent', {
    'pnpm/agent': wrapper,
    'pnpm/secrets': '',
    'pnpm/global/node_modules/agent/cli.js': '',
  });
  expect(reads.filter((path) => path.startsWith('~'))).toEqual(['~/pnpm/agent', '~/pnpm/global/node_modules']);
});

test.each([
  ['.asdf/shims/agent', '.asdf/bin/asdf'],
  ['.volta/bin/agent', '.volta/bin/volta'],
])('the shim %s is replaced by what its manager names', async (shim, manager) => {
  const files = { [shim]: '#!/bin/sh\n', 'installs/node_modules/agent/cli.js': SCRIPT };
  const answer = '#!/bin/sh\necho "$HOME/installs/node_modules/$2/cli.js"\n';
  expect((await locate(shim, { ...files, [manager]: answer })).argv).toEqual([
    NODE,
    '~/installs/node_modules/agent/cli.js',
  ]);
  await expect(locate(shim, files)).rejects.toThrow('is a shim');
});

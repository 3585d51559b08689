import { spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { bundleToFile } from '../../scripts/bundle.js';
import { processesWith } from '../support/project.js';
import { describeSandboxed } from '../support/sandbox.js';
import { enclose, machineWith, runIn } from './support.js';

const PATIENCE = { timeout: 20_000 };

/** A script that leaves three children behind, and says "ready" once they all run. `mark` is in their command lines. */
function strays() {
  const mark = `120.${randomInt(1e9)}`;
  const stray = (name) => `sh -c 'trap "" TERM HUP; touch ${name}; exec sleep ${mark}'`;
  const script = `${stray('a')} & setsid ${stray('b')} & (env -i setsid ${stray('c')} &)
    until [ -e a ] && [ -e b ] && [ -e c ]; do sleep 0.01; done; echo ready`;
  return { mark, script };
}

function abortWhenReady() {
  const controller = new AbortController();
  return { signal: controller.signal, onOutput: (stdout) => stdout.includes('ready') && controller.abort() };
}

async function startRunner(machine, run, stdio = []) {
  const outfile = machine.at('runner.mjs');
  await bundleToFile('test/sandbox/runner.js', outfile);
  const env = { RUN: JSON.stringify({ place: machine.place, ...run }) };
  return spawn(process.execPath, [outfile], { env, stdio: ['ignore', 'pipe', 'inherit', ...stdio] });
}

function processTests(enabled) {
  test('input, output and exit codes are as in a shell', async () => {
    const { sh, enclosure } = await enclose(machineWith({ 'home/state/tree/plain': 'no program' }), { enabled });
    const piped = await sh('cat /dev/stdin; echo oops > /dev/stderr; exit 7', { stdin: 'prompt' });
    expect(piped).toMatchObject({ stdout: 'prompt', stderr: 'oops\n', code: 7 });
    expect(await sh('kill -9 $$')).toMatchObject({ code: 137 });
    expect(await runIn(enclosure, ['./plain'])).toMatchObject({ code: 126 });
    expect(await runIn(enclosure, ['absent'])).toMatchObject({ code: 127, stderr: expect.stringContaining('absent') });
  });

  test('arguments and variables stay text', async () => {
    const text = `it's "$(touch made)" \`touch made\` \\ \n; é`;
    const machine = machineWith();
    const { enclosure } = await enclose(machine, { enabled });
    const argv = ['/bin/sh', '-c', 'printf "%s|%s" "$0" "$TEXT"', text];
    const { stdout } = await runIn(enclosure, argv, { env: { TEXT: text, 'x; touch made': '' } });
    expect(stdout).toBe(`${text}|${text}`);
    expect(fs.readdirSync(machine.place.tree)).toEqual([]);
  });

  test('large input and output arrive whole, and input may go unread', async () => {
    const { sh } = await enclose(machineWith(), { enabled });
    const stdin = 'line\n'.repeat(600_000);
    expect((await sh('cat', { stdin })).stdout.length).toBe(stdin.length);
    expect(await sh('true', { stdin })).toMatchObject({ code: 0 });
  });

  test('no child outlives its command', async () => {
    const { mark, script } = strays();
    const { sh } = await enclose(machineWith(), { enabled });
    expect(await sh(script)).toMatchObject({ stdout: 'ready\n', code: 0 });
    expect(processesWith(mark)).toEqual([]);
  });

  test('an abort lets the command tidy up, and the enclosure goes on working', async () => {
    const { sh } = await enclose(machineWith(), { enabled });
    const tidy = await sh('trap "echo tidied; exit 3" TERM; sleep 120 & echo ready; wait', abortWhenReady());
    expect(tidy).toMatchObject({ stdout: 'ready\ntidied\n', code: 3 });
    expect(await sh('echo ran', { signal: AbortSignal.abort() })).toMatchObject({ stdout: '', code: 143 });
    expect(await sh('echo ran')).toMatchObject({ stdout: 'ran\n', code: 0 });
  });

  test('a command that ignores the abort is killed with its children', async () => {
    const { mark, script } = strays();
    const { sh } = await enclose(machineWith(), { enabled });
    expect(await sh(`trap "" TERM; ${script}; sleep ${mark}`, abortWhenReady())).toMatchObject({ code: 137 });
    expect(processesWith(mark)).toEqual([]);
  });

  test('closing ends what is running, and leaves no process', async () => {
    const machine = machineWith();
    const { sh, enclosure } = await enclose(machine, { enabled });
    const exit = await sh('echo ready; exec sleep 120', { onOutput: () => enclosure.close() });
    expect(exit.code).toBe(143);
    await expect.poll(() => processesWith(machine.at('.')), PATIENCE).toEqual([]);
  });

  test('a workspace that was made unenterable or replaced is used again', async () => {
    const machine = machineWith();
    const { sh } = await enclose(machine, { enabled });
    await sh('chmod 0 . ~');
    expect(await sh('touch a ~/a')).toMatchObject({ code: 0 });
    fs.rmSync(machine.place.tree, { recursive: true });
    fs.mkdirSync(machine.place.tree);
    await sh('touch b');
    expect(fs.readdirSync(machine.place.tree)).toEqual(['b']);
  });

  test('SIGKILL of loopctl leaves no orphan', async () => {
    const { mark, script } = strays();
    const machine = machineWith();
    const runner = await startRunner(machine, { options: { ...machine.options, enabled }, script: `${script}; wait` });
    await once(runner.stdout, 'data');
    expect(processesWith(mark).length).toBeGreaterThan(3);
    runner.kill('SIGKILL');
    await expect.poll(() => [mark, machine.at('.')].flatMap(processesWith), PATIENCE).toEqual([]);
  });

  test('a descriptor that loopctl inherited is not passed on', async () => {
    const machine = machineWith({ 'lock file': 'secret' });
    const descriptor = fs.openSync(machine.at('lock file'), 'r');
    const run = { options: { ...machine.options, enabled }, script: 'cat /dev/fd/40 2> /dev/null; echo end' };
    const runner = await startRunner(machine, run, [...Array(37).fill('ignore'), descriptor]);
    fs.closeSync(descriptor);
    expect(Buffer.concat(await runner.stdout.toArray()).toString()).toBe('end\n');
  });
}

describeSandboxed('processes in the sandbox', () => processTests(true));

describe.skipIf(process.platform !== 'linux')('processes without a sandbox', () => {
  processTests(false);

  test("they keep the user's variables, but not their home or repository", async () => {
    const machine = machineWith();
    const { sh, sandbox } = await enclose(machine, { enabled: false, env: { MINE: 'kept', GIT_DIR: 'lost' } });
    const { stdout } = await sh('echo "$MINE,$GIT_DIR,$HOME,$PWD"');
    expect(stdout).toBe(`kept,,${machine.place.home},${machine.place.tree}\n`);
    expect(sandbox).toMatchObject({ kind: 'none', summary: expect.stringMatching(/^off/) });
  });
});

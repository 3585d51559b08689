import fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { filesIn } from '../adapters/support.js';
import { describeSandboxed } from '../support/sandbox.js';
import { enclose, machineWith, runIn, SYSTEM_PATH, serverSaying } from './support.js';

const PRIVATE = {
  'home/.ssh/id_ed25519': 'secret key',
  'home/.git-credentials': 'secret token',
  'home/other project/plan.md': 'secret plan',
  'home/my project/.env': 'secret variables',
  'home/my project/.git/loopctl/task/journal.jsonl': 'secret journal',
  'home/state/other-run/notes.md': 'secret notes',
  'elsewhere/file': 'secret file',
};

describeSandboxed('files in the sandbox', () => {
  test('the workspace appears at the path of the checkout', async () => {
    const machine = machineWith({ 'home/state/tree/a.txt': 'workspace', 'home/my project/a.txt': 'checkout' });
    const { sh, enclosure } = await enclose(machine);
    const { stdout } = await sh('pwd; cat a.txt; echo new > b.txt');
    expect(stdout).toBe(`${machine.options.checkout}\nworkspace`);
    expect(enclosure.treePath).toBe(machine.options.checkout);
    expect(filesIn(machine.place.tree)).toEqual({ 'a.txt': 'workspace', 'b.txt': 'new\n' });
    expect(filesIn(machine.options.checkout)).toEqual({ 'a.txt': 'checkout' });
  });

  test.each([
    [true, []],
    [false, Object.values(PRIVATE)],
  ])('with the sandbox enabled: %s, it reads these private files: %j', async (enabled, readable) => {
    const machine = machineWith(PRIVATE);
    const { sh } = await enclose(machine, { enabled });
    const reads = Object.keys(PRIVATE).map((path) => `cat '${machine.at(path)}' && echo`);
    expect((await sh(reads.join('\n'))).stdout.split('\n').filter(Boolean)).toEqual(readable);
  });

  test('nothing outside can be changed or deleted, even what is readable', async () => {
    const machine = machineWith({ 'outside/shown/file': 'kept', 'outside/other': 'kept', 'bin/loop': 'kept' });
    const { sh } = await enclose(machine, { settings: { read: [machine.at('outside/shown')] } });
    const { stdout } = await sh(`cd '${machine.at('.')}'; cat outside/shown/file
      for file in outside/shown/file outside/shown/new outside/other bin/loop; do echo changed > $file; done
      rm -rf outside bin`);
    expect(stdout).toBe('kept');
    expect(filesIn(machine.at('outside'))).toEqual({ 'shown/file': 'kept', other: 'kept' });
    expect(filesIn(machine.at('bin'))).toEqual({ loop: 'kept' });
  });

  test('home and exchange last between processes, and /tmp does not', async () => {
    const machine = machineWith();
    const { sh, enclosure } = await enclose(machine);
    const files = `~/a '${machine.place.exchange}/b' /tmp/c`;
    expect(await sh(`for file in ${files}; do basename "$file" > "$file" || exit; done`)).toMatchObject({ code: 0 });
    expect((await sh(`cat ${files}`)).stdout).toBe('a\nb\n');
    enclosure.clearHome();
    expect((await sh(`cat ${files}`)).stdout).toBe('b\n');
  });

  test('a readable folder does not reveal the home folder or the state inside it', async () => {
    const machine = machineWith({ ...PRIVATE, 'home/state/objects/one': 'object' });
    const changes = { settings: { read: [machine.at('.')] }, reads: [machine.at('home/state/objects')] };
    const { sh } = await enclose(machine, changes);
    const { stdout } = await sh(`cd '${machine.at('.')}'; grep -rh -e secret -e object . | sort`);
    expect(stdout).toBe('object\nsecret file\n');
  });

  test('sandbox.read takes ~, and follows links', async () => {
    const machine = machineWith({ 'disk/data/rows.csv': 'rows' });
    fs.symlinkSync('../disk/data', machine.at('home/data'));
    const { sh, sandbox } = await enclose(machine, { settings: { read: ['~/data'] } });
    expect((await sh(`cat '${machine.at('home/data/rows.csv')}'`)).stdout).toBe('rows');
    expect(sandbox.summary).toContain('~/data');
  });

  test('sandbox.read of a path in the repository names the setting that works', async () => {
    const refusal = enclose(machineWith(), { settings: { read: ['.env'] } });
    await expect(refusal).rejects.toMatchObject({ fix: expect.stringContaining('workspace.copy') });
  });

  test('a program that is needed from the checkout runs, and shows nothing else of it', async () => {
    const machine = machineWith({ ...PRIVATE, 'home/my project/tool/run': '#!/bin/sh\nls -A "$(dirname "$0")/.."' });
    const { enclosure } = await enclose(machine, { reads: [machine.at('home/my project/tool')] });
    expect((await runIn(enclosure, [machine.at('home/my project/tool/run')])).stdout).toBe('tool\n');
  });

  test('a checkout behind a link works by both paths', async () => {
    const machine = machineWith({ ...PRIVATE, 'home/state/tree/a.txt': 'workspace' });
    fs.symlinkSync('home/my project', machine.at('link'));
    const { sh } = await enclose(machine, { checkout: machine.at('link') });
    const { stdout } = await sh(`cat a.txt .env '${machine.options.checkout}/a.txt'`);
    expect(stdout).toBe('workspaceworkspace');
  });

  test('a checkout that is the home folder stays hidden, and the workspace keeps its own path', async () => {
    const machine = machineWith(PRIVATE);
    const { sh, enclosure } = await enclose(machine, { checkout: machine.options.home });
    expect(enclosure.treePath).toBe(machine.place.tree);
    expect(await sh(`touch made; grep -rh secret '${machine.options.home}'`)).toMatchObject({ stdout: '', code: 1 });
    expect(fs.readdirSync(machine.place.tree)).toEqual(['made']);
  });

  test('links left in the private home do not lead its settings outside', async () => {
    const machine = machineWith({
      'home/.npmrc': 'registry=https://npm.example.test/',
      'home/.config/pip/pip.conf': '[global]\nindex-url = https://pip.example.test/',
      'outside/file': 'kept',
    });
    const { sh } = await enclose(machine);
    const outside = machine.at('outside');
    const plant = `rm -r ~/.npmrc ~/.config && ln -s '${outside}/file' ~/.npmrc && ln -s '${outside}' ~/.config`;
    expect(await sh(plant)).toMatchObject({ code: 0 });
    expect(await sh('true')).toMatchObject({ code: 0 });
    expect(filesIn(outside)).toEqual({ file: 'kept' });
  });

  test('a Unix socket outside is out of reach', async () => {
    const machine = machineWith();
    const socket = machine.at('home/agent.sock');
    const { requests } = await serverSaying('signed', socket);
    const ask = `curl -s --unix-socket '${socket}' http://localhost/`;
    expect((await (await enclose(machine)).sh(ask)).stdout).toBe('');
    expect(requests).toEqual([]);
    expect((await (await enclose(machine, { enabled: false })).sh(ask)).stdout).toBe('signed');
  });

  test('only harmless and listed variables get in', async () => {
    const env = { LANG: 'C.UTF-8', DATABASE_URL: 'listed', GITHUB_TOKEN: 'secret', SSH_AUTH_SOCK: 'secret' };
    const machine = machineWith();
    const { sh } = await enclose(machine, { env, settings: { env: ['DATABASE_URL'] } });
    const { stdout } = await sh('env; cat /proc/[0-9]*/environ');
    expect(stdout).toMatch(/^LANG=C.UTF-8$/m);
    expect(stdout).toMatch(/^DATABASE_URL=listed$/m);
    expect(stdout).toContain(`PATH=${join(machine.options.checkout, '.venv/bin')}:${machine.at('bin')}:`);
    expect(stdout).toContain(SYSTEM_PATH.split(':')[0]);
    expect(stdout).not.toMatch(/secret|VITEST/);
  });

  test('a process has no privileges, and no descriptor of loopctl', async () => {
    const { sh } = await enclose(machineWith());
    const { stdout } = await sh('grep -E "^(CapEff|NoNewPrivs)" /proc/$$/status');
    expect(stdout).toBe('CapEff:\t0000000000000000\nNoNewPrivs:\t1\n');
    const descriptors = (await sh('ls -l /proc/$$/fd')).stdout.split('\n').filter((line) => line.includes(' -> '));
    expect(descriptors.filter((line) => !line.endsWith('/dev/null'))).toHaveLength(3);
  });
});

import { once } from 'node:events';
import fs from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { UsageError } from '../core/errors.ts';
import type { Sandbox } from '../core/ports/sandbox.ts';
import { removeTree } from '../system/hostile-files.ts';

const TIMEOUT_MS = 20_000;

const ATTEMPTS = `
const fs = require('node:fs');
const [secret, planted, socket] = process.argv.slice(1);
const attempt = (name, act) => { try { act(); console.log(name); } catch {} };
attempt('worked', () => fs.writeFileSync('file', ''));
attempt('read a file outside', () => fs.readFileSync(secret));
attempt('wrote a file outside', () => fs.writeFileSync(planted, ''));
require('node:net').connect(socket).on('error', () => {}).on('connect', () => {
  console.log('connected to a socket outside');
  process.exit();
});`;

/** Tries, from inside, things that the sandbox must stop, on files and a socket made for the purpose. */
export async function proveWithCanaries(enclose: Sandbox['enclose']): Promise<void> {
  const folder = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'loopctl-')));
  const place = { tree: join(folder, 'tree'), home: join(folder, 'home'), exchange: join(folder, 'exchange') };
  const outside = join(folder, 'outside');
  const [secret, planted, socket] = [join(outside, 'secret'), join(outside, 'planted'), join(outside, 's')];
  for (const path of [outside, ...Object.values(place)]) fs.mkdirSync(path);
  fs.writeFileSync(secret, 'canary');
  const server = createServer((client) => client.destroy()).listen(socket);
  await once(server, 'listening');
  const enclosure = enclose(place);
  const output = { stdout: '', stderr: '' };
  try {
    await enclosure.run({
      argv: [process.execPath, '-e', ATTEMPTS, secret, planted, socket],
      env: {},
      signal: AbortSignal.timeout(TIMEOUT_MS),
      onStdout: (chunk) => {
        output.stdout += chunk;
      },
      onStderr: (chunk) => {
        output.stderr += chunk;
      },
    });
  } catch (error) {
    output.stderr = String(error);
  } finally {
    await enclosure.close();
    server.close();
    removeTree(folder);
  }
  const [first, ...escapes] = output.stdout.trim().split('\n');
  if (first !== 'worked') {
    const fix = 'Sandboxes may not nest: start loopctl from a plain terminal, or in a Linux VM.';
    throw new UsageError(`The sandbox could not start: ${output.stderr.trim()}`, fix);
  }
  if (escapes.length > 0) {
    const fix = `If sandbox.read holds ${tmpdir()}, take it out. Otherwise run loopctl in a Linux VM.`;
    throw new UsageError(`The sandbox does not hold: a test process ${escapes.join(', ')}.`, fix);
  }
}

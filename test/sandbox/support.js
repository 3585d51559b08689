import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { DEFAULT_SETTINGS } from '../../src/core/settings.ts';
import { createSandbox } from '../../src/sandbox/create.ts';
import { folderWith } from '../adapters/support.js';

export const SYSTEM_PATH = `${dirname(process.execPath)}:/usr/bin:/bin`;

/** A made-up user with a checkout and a state folder, under one root that holds `files`. */
export function machineWith(files = {}) {
  const root = folderWith(files);
  const at = (path) => join(root, path);
  const place = { tree: at('home/state/tree'), home: at('home/state/home'), exchange: at('home/state/exchange') };
  const options = {
    enabled: true,
    checkout: at('home/my project'),
    settings: DEFAULT_SETTINGS.sandbox,
    reads: [],
    hidden: [at('home/state')],
    ports: [],
    forbiddenHosts: [],
    cacheDirectory: at('home/state/cache'),
    binDirectory: at('bin'),
    env: { PATH: SYSTEM_PATH },
    home: at('home'),
  };
  for (const folder of [...Object.values(place), options.checkout, options.binDirectory]) {
    fs.mkdirSync(folder, { recursive: true });
  }
  return { at, place, options };
}

/** `sh(script, launch)` runs a shell script in an enclosure on that machine. */
export async function enclose(machine, { settings, env, ...changes } = {}) {
  const { options, place } = machine;
  const sandbox = await createSandbox({
    ...options,
    ...changes,
    settings: { ...options.settings, ...settings },
    env: { ...options.env, ...env },
  });
  const enclosure = sandbox.enclose(place);
  onTestFinished(() => enclosure.close());
  return { sandbox, enclosure, sh: (script, launch) => runIn(enclosure, ['/bin/sh', '-c', script], launch) };
}

export async function runIn(enclosure, argv, { onOutput, ...launch } = {}) {
  const output = { stdout: '', stderr: '' };
  const collect = (stream) => (chunk) => {
    output[stream] += chunk;
    onOutput?.(output.stdout);
  };
  const defaults = { env: {}, signal: new AbortController().signal };
  const listeners = { onStdout: collect('stdout'), onStderr: collect('stderr') };
  const exit = await enclosure.run({ argv, ...defaults, ...listeners, ...launch });
  return { ...exit, ...output };
}

/** Listens on loopback, or on the Unix socket `path`, and notes each request. */
export async function serverSaying(text, path) {
  const requests = [];
  const server = http.createServer((request, response) => {
    requests.push({ url: request.url, headers: request.headers });
    response.end(text);
  });
  await once(server.listen(path ?? { port: 0, host: '127.0.0.1' }), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const { port } = server.address();
  return { server, requests, port, url: `http://127.0.0.1:${port}` };
}

import { spawn } from 'node:child_process';
import fs from 'node:fs';
import type { AddressInfo, Server } from 'node:net';
import { cannotStart } from './problems.ts';

/** A network namespace that has only loopback, with listeners in it whose connections loopctl accepts. */
export interface Network {
  /** Open descriptors of its user namespace and of itself, which keep it alive. */
  descriptors: [user: number, net: number];
  proxy: Server;
  proxyPort: number;
  forwarded: Map<number, Server>;
  close(): void;
}

// It runs no untrusted code, and has gone before any does. Port 0, the proxy's, comes last so as to take no other's.
const LISTEN_AND_HAND_OVER = `
(async () => {
  for (const port of process.argv.slice(1).map(Number)) {
    const server = require('node:net').createServer();
    await new Promise((resolve) => server.listen(port, '127.0.0.1', resolve));
    await new Promise((resolve) => process.send({ port, pid: process.pid }, server, resolve));
  }
  process.on('disconnect', () => process.exit());
})()`;

export function openNetwork(bwrap: string, ports: number[]): Promise<Network> {
  const isolation = ['--unshare-user', '--unshare-net', '--cap-add', 'CAP_NET_BIND_SERVICE', '--die-with-parent'];
  const program = [process.execPath, '-e', LISTEN_AND_HAND_OVER, ...ports.map(String), '0'];
  const helper = spawn(bwrap, [...isolation, '--dev-bind', '/', '/', ...program], {
    stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
    // Node parses its extra certificates as it starts, so it is given no variables that it can do without.
    env: { LD_LIBRARY_PATH: process.env.LD_LIBRARY_PATH },
    cwd: '/',
    detached: true,
  });
  const forwarded = new Map<number, Server>();
  let output = '';
  helper.stderr?.on('data', (chunk) => {
    output += chunk;
  });

  return new Promise((resolve, reject) => {
    helper.on('error', (error) => reject(cannotStart(error.message, bwrap)));
    helper.on('close', () => reject(cannotStart(output.trim(), bwrap)));
    helper.on('message', ({ port, pid }: { port: number; pid: number }, server: Server) => {
      server.unref().on('error', () => {});
      if (port !== 0) return void forwarded.set(port, server);
      const open = (name: string) => fs.openSync(`/proc/${pid}/ns/${name}`, 'r');
      try {
        resolve(assemble([open('user'), open('net')], server, forwarded));
      } catch (error) {
        reject(cannotStart(String(error), bwrap));
      }
      helper.disconnect();
    });
  });
}

function assemble(descriptors: Network['descriptors'], proxy: Server, forwarded: Map<number, Server>): Network {
  return {
    descriptors,
    proxy,
    proxyPort: (proxy.address() as AddressInfo).port,
    forwarded,
    close() {
      for (const server of [proxy, ...forwarded.values()]) server.close();
      for (const descriptor of descriptors) fs.closeSync(descriptor);
    },
  };
}

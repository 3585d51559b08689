import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { request } from 'node:https';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { execa } from 'execa';
import { onTestFinished, vi } from 'vitest';
import { temporaryFolder } from './support.js';

/** A real kube-apiserver and etcd on loopback, with no node. Gives a function that posts YAML to it. */
export async function startApiServer(etcd, apiServer) {
  const folder = temporaryFolder();
  const [clientPort, peerPort, port] = await freePorts(3);
  const [clientUrl, peerUrl] = [clientPort, peerPort].map((number) => `http://127.0.0.1:${number}`);
  const token = randomUUID();
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  writeFileSync(join(folder, 'signing.pem'), privateKey.export({ type: 'pkcs1', format: 'pem' }));
  writeFileSync(join(folder, 'tokens.csv'), `${token},tester,tester,system:masters\n`);

  start(etcd, folder, {
    'data-dir': 'etcd',
    'listen-client-urls': clientUrl,
    'advertise-client-urls': clientUrl,
    'listen-peer-urls': peerUrl,
  });
  start(apiServer, folder, {
    'etcd-servers': clientUrl,
    'bind-address': '127.0.0.1',
    'advertise-address': '127.0.0.1',
    'endpoint-reconciler-type': 'none',
    'secure-port': port,
    'cert-dir': '.',
    'token-auth-file': 'tokens.csv',
    'service-account-issuer': 'https://127.0.0.1',
    'service-account-key-file': 'signing.pem',
    'service-account-signing-key-file': 'signing.pem',
    'service-cluster-ip-range': '10.0.0.0/24',
  });

  async function call(method, path, body) {
    const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/yaml' };
    const ca = readFileSync(join(folder, 'apiserver.crt'));
    const [response] = await once(
      request({ host: '127.0.0.1', port, method, path, headers, ca }).end(body),
      'response',
    );
    const text = Buffer.concat(await response.toArray()).toString();
    return { status: response.statusCode, warning: response.headers.warning, body: JSON.parse(text) };
  }

  const isUp = async () => (await call('GET', '/api/v1/namespaces/default')).status === 200;
  await vi.waitUntil(() => isUp().catch(() => false), { timeout: 180_000, interval: 500 });
  return (path, yaml) => call('POST', path, yaml);
}

function start(program, cwd, flags) {
  const args = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
  const server = execa(program, args, { cwd, env: { HOME: cwd }, extendEnv: false, reject: false });
  onTestFinished(async ({ task }) => {
    server.kill('SIGKILL');
    const { stderr } = await server;
    if (task.result.state === 'fail') console.error(stderr.slice(-2000));
  });
}

async function freePorts(count) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}

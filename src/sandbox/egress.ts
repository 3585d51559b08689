import http from 'node:http';
import type { Socket } from 'node:net';
import { type Duplex, pipeline } from 'node:stream';
import { messageOf } from '../core/errors.ts';
import { proxyFor } from '../system/user-proxy.ts';
import { connect, dial, requestThrough, type Target } from './dial.ts';
import { type Address, formatAddress, parseAddress } from './hosts.ts';
import type { Environment } from './options.ts';
import type { Policy } from './policy.ts';

/** The only way out of one enclosure: an HTTP proxy, and forwarded loopback ports. */
export interface Egress {
  /** Starts serving a process, which may also reach `hosts`. */
  open(hosts: string[]): void;
  /** Cuts the process's connections, and returns the hosts that it was refused. */
  shut(): string[];
  proxy(client: Socket): void;
  forward(client: Socket, port: number): void;
}

const MOST_REFUSALS = 20;
const MOST_CONNECTIONS = 512;

export function createEgress(policy: Policy, env: Environment): Egress {
  const clients = new Set<Duplex>();
  let own: string[] | undefined;
  let refused = new Set<string>();

  function accept(client: Socket): boolean {
    client.on('error', () => client.destroy()).on('close', () => clients.delete(client));
    if (own && clients.size < MOST_CONNECTIONS) clients.add(client);
    else client.destroy();
    return !client.destroyed;
  }

  async function permit(text = ''): Promise<{ target: Target; rule: Address }> {
    const address = parseAddress(text);
    if (!address || address.host.includes('*')) throw new Refusal('That is not a host.');
    const target = { host: address.host, port: address.port ?? 443 };
    const record = refused;
    const rule = await policy.ruleFor(target, own ?? []);
    if (rule) return { target, rule };
    if (record.size < MOST_REFUSALS) record.add(formatAddress(target));
    throw new Refusal(`loopctl's sandbox does not allow ${formatAddress(target)}.`);
  }

  async function tunnel(request: http.IncomingMessage, client: Duplex, head: Buffer): Promise<void> {
    const { target, rule } = await permit(request.url);
    const upstream = await dial(target, rule, env);
    client.write('HTTP/1.1 200 Connection Established\r\n\r\n');
    upstream.write(head);
    splice(client, upstream);
  }

  async function relay(request: http.IncomingMessage, response: http.ServerResponse): Promise<void> {
    const url = new URL(request.url ?? '');
    const { target, rule } = await permit(url.protocol === 'http:' ? url.origin : '');
    const { 'proxy-authorization': _login, 'proxy-connection': _connection, ...headers } = request.headers;
    const options = { method: request.method, headers: { ...headers, host: url.host, connection: 'close' } };
    const proxy = proxyFor(url, env);
    const path = url.pathname + url.search;
    const outgoing = proxy
      ? await requestThrough(proxy, { ...options, path: url.origin + path })
      : http.request({ ...options, path, createConnection: () => connect(target, rule) });
    response.on('close', () => outgoing.destroy());
    const reply = await new Promise<http.IncomingMessage>((resolve, reject) => {
      request.pipe(outgoing).on('response', resolve).on('error', reject);
    });
    pipeline(reply, response.writeHead(reply.statusCode ?? 502, reply.rawHeaders), () => {});
  }

  const server = http.createServer((request, response) => {
    relay(request, response).catch((error) => response.writeHead(statusOf(error)).end(`${messageOf(error)}\n`));
  });
  server.on('connect', (request, client, head) => {
    tunnel(request, client, head).catch((error) => {
      client.end(`HTTP/1.1 ${statusOf(error)} ${http.STATUS_CODES[statusOf(error)]}\r\n\r\n${messageOf(error)}\n`);
    });
  });

  return {
    open(hosts) {
      own = hosts;
      refused = new Set();
    },
    shut() {
      own = undefined;
      for (const client of clients) client.destroy();
      return [...refused];
    },
    proxy(client) {
      if (accept(client)) server.emit('connection', client);
    },
    forward(client, port) {
      const target = { host: 'localhost', port };
      if (!accept(client)) return;
      if (policy.loopbackPorts(own ?? []).includes(port)) splice(client, connect(target, target));
      else client.destroy();
    },
  };
}

/** Loopback is left out, so that a project's tests reach the servers that they start. */
export function proxyVariables(port: number): Environment {
  const url = `http://127.0.0.1:${port}`;
  const direct = 'localhost,127.0.0.1,::1,0.0.0.0';
  return {
    HTTP_PROXY: url,
    HTTPS_PROXY: url,
    NO_PROXY: direct,
    http_proxy: url,
    https_proxy: url,
    no_proxy: direct,
    YARN_HTTP_PROXY: url,
    YARN_HTTPS_PROXY: url,
  };
}

class Refusal extends Error {}

function statusOf(error: unknown): number {
  return error instanceof Refusal ? 403 : 502;
}

function splice(client: Duplex, upstream: Socket): void {
  client.allowHalfOpen = true;
  upstream.on('error', () => client.destroy());
  client.on('close', () => upstream.destroy());
  if (client.destroyed) upstream.destroy();
  else client.pipe(upstream).pipe(client);
}

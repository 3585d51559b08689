import { lookup } from 'node:dns';
import { once } from 'node:events';
import http from 'node:http';
import net, { type LookupFunction, type Socket } from 'node:net';
import { proxyFor } from '../system/user-proxy.ts';
import { type Address, isLoopback } from './hosts.ts';
import type { Environment } from './options.ts';

export type Target = Required<Address>;

const LOOPBACK = [
  { address: '127.0.0.1', family: 4 },
  { address: '::1', family: 6 },
];
const LINK_LOCAL = /^((::ffff:)?169\.254\.|fe80:|fd00:ec2:)/;

/** A connection to an allowed host, through the user's own proxy if they have one. */
export async function dial(target: Target, rule: Address, env: Environment): Promise<Socket> {
  const authority = `${net.isIPv6(target.host) ? `[${target.host}]` : target.host}:${target.port}`;
  const proxy = proxyFor(new URL(`https://${authority}`), env);
  if (proxy) return tunnelThrough(proxy, authority);
  const socket = connect(target, rule);
  await once(socket, 'connect');
  return socket;
}

export function connect({ host, port }: Target, rule: Address): Socket {
  const options = { port, allowHalfOpen: true, noDelay: true, autoSelectFamily: true };
  if (isLoopback(host)) {
    return net.connect({ ...options, host: 'localhost', lookup: (_host, _options, done) => done(null, LOOPBACK) });
  }
  return net.connect({ ...options, host, lookup: rule.host.startsWith('*.') ? lookupElsewhere : lookup });
}

export async function requestThrough(proxyUrl: string, options: http.RequestOptions): Promise<http.ClientRequest> {
  const proxy = URL.parse(proxyUrl);
  if (!proxy) throw new Error('Your proxy variable does not hold a URL.');
  const { request } = proxy.protocol === 'https:' ? await import('node:https') : http;
  const login = Buffer.from(decodeURIComponent(`${proxy.username}:${proxy.password}`)).toString('base64');
  const headers = { ...options.headers, ...(proxy.username && { 'proxy-authorization': `Basic ${login}` }) };
  return request(proxy.origin, { ...options, headers, agent: false });
}

async function tunnelThrough(proxy: string, path: string): Promise<Socket> {
  const request = await requestThrough(proxy, { method: 'CONNECT', path, headers: { host: path } });
  const [response, socket, head] = (await once(request.end(), 'connect')) as [http.IncomingMessage, Socket, Buffer];
  if (response.statusCode !== 200) {
    socket.destroy();
    throw new Error(`Your proxy answered ${response.statusCode}.`);
  }
  socket.unshift(head);
  return socket;
}

// Anyone may own a name under a wildcard, and point it at this machine or its cloud's metadata service.
const lookupElsewhere: LookupFunction = (host, options, done) => {
  lookup(host, { ...options, all: true }, (error, addresses) => {
    const isLocal = addresses?.some(({ address }) => isLoopback(address) || LINK_LOCAL.test(address));
    done(isLocal ? new Error(`${host} leads to this machine.`) : error, addresses);
  });
};

import type { IncomingHttpHeaders, OutgoingHttpHeaders } from 'node:http';
import type { Route } from '../core/ports/meter.ts';
import { redact } from './redact.ts';

const OF_ONE_HOP = [
  'connection',
  'content-encoding',
  'content-length',
  'expect',
  'host',
  'keep-alive',
  'proxy-authorization',
  'proxy-connection',
  'te',
  'trailer',
  'transfer-encoding',
  'upgrade',
];
/** Some servers let these turn a request into one for another endpoint. */
const REDIRECTING = /^x-(http-method|method-override|original-ur[il]|rewrite-url|forwarded-)/;
const CREDENTIALS = ['authorization', 'x-api-key', 'x-goog-api-key', 'api-key'];
const KEY_HEADER = { anthropic: 'x-api-key', openai: 'authorization', google: 'x-goog-api-key' };
/** Others could alter the reply: Google's `fields` can leave usage out of it. */
const QUERY_PARAMETERS = ['alt', 'beta', 'api-version'];

export interface Outbound {
  url: URL;
  headers: OutgoingHttpHeaders;
  /** The agent's own credential, if that is passed on. */
  login?: string;
}

/** The agent's request, addressed to the provider and with the real credential. */
export function outbound(
  route: Route,
  standInKey: string,
  target: { pathname: string; searchParams: URLSearchParams },
  received: IncomingHttpHeaders,
): Outbound {
  const isLogin = (value: unknown) => !route.key && Boolean(value) && !String(value).includes(standInKey);

  const url = new URL(route.upstream);
  url.pathname = url.pathname.replace(/\/+$/, '') + target.pathname;
  for (const [name, value] of target.searchParams) {
    if (QUERY_PARAMETERS.includes(name) || (name === 'key' && isLogin(value))) url.searchParams.set(name, value);
  }

  const passed = Object.entries(received).filter(([name, value]) =>
    CREDENTIALS.includes(name) ? isLogin(value) : !OF_ONE_HOP.includes(name) && !REDIRECTING.test(name),
  );
  const headers = { ...Object.fromEntries(passed), 'accept-encoding': 'identity', ...keyHeader(route) };
  const login = passed.find(([name]) => CREDENTIALS.includes(name))?.[1];
  return { url, headers, login: login?.toString() };
}

export function replyHeaders(received: IncomingHttpHeaders, key: string | undefined): OutgoingHttpHeaders {
  const passed = Object.entries(received).filter(
    ([name, value]) =>
      !OF_ONE_HOP.includes(name) && (name === 'content-type' || redact(`${value}`, key) === `${value}`),
  );
  return Object.fromEntries(passed);
}

function keyHeader({ provider, key }: Route): OutgoingHttpHeaders {
  if (!key) return {};
  const name = key.bearer ? 'authorization' : KEY_HEADER[provider];
  return { [name]: name === 'authorization' ? `Bearer ${key.value}` : key.value };
}

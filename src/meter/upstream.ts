import { setMaxListeners } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import { proxyFor } from '../system/user-proxy.ts';
import type { Outbound } from './headers.ts';

/** Below the time for which servers keep an idle connection, so that a call is not sent into one that is closing. */
const KEEP_ALIVE = { keepAlive: true, timeout: 4000 };

export type Environment = Record<string, string | undefined>;

export interface Sending {
  signal: AbortSignal;
  /** The whole request has left, so the provider may bill it. */
  onSent(): void;
}

/** The connections to providers. */
export class Upstream {
  readonly #env: Environment;
  readonly #silenceMs: number;
  readonly #agents = new Map<string, Promise<http.Agent>>();
  readonly #closed = new AbortController();

  constructor(env: Environment, silenceMs: number) {
    this.#env = env;
    this.#silenceMs = silenceMs;
  }

  async post({ url, headers }: Outbound, body: Buffer, { signal, onSent }: Sending): Promise<IncomingMessage> {
    const agent = await this.#agentFor(url);
    const { request } = url.protocol === 'https:' ? await import('node:https') : http;
    signal.throwIfAborted();
    return new Promise((resolve, reject) => {
      let reply: IncomingMessage | undefined;
      const options = { method: 'POST', agent, signal, timeout: this.#silenceMs };
      const outgoing = request(url, { ...options, headers: { ...headers, 'content-length': body.length } });
      outgoing.on('timeout', () => (reply ?? outgoing).destroy(new Error('it went silent')));
      outgoing.on('error', reject);
      // While a proxy has yet to open the tunnel, the request has no socket and would not report the abort.
      signal.addEventListener('abort', () => reject(signal.reason), { once: true });
      outgoing.on('response', (response) => {
        reply = response;
        resolve(response);
      });
      outgoing.write(body, (error) => error || onSent());
      outgoing.end();
    });
  }

  async close(): Promise<void> {
    this.#closed.abort();
    for (const agent of await Promise.allSettled(this.#agents.values())) {
      if (agent.status === 'fulfilled') agent.value.destroy();
    }
  }

  #agentFor(url: URL): Promise<http.Agent> {
    const agent = this.#agents.get(url.origin) ?? createAgent(url, proxyFor(url, this.#env), this.#closed.signal);
    this.#agents.set(url.origin, agent);
    return agent;
  }
}

async function createAgent(url: URL, proxy: string | undefined, signal: AbortSignal): Promise<http.Agent> {
  if (proxy) {
    const { HttpsProxyAgent } = await import('https-proxy-agent');
    setMaxListeners(0, signal);
    return new HttpsProxyAgent(proxy, { ...KEEP_ALIVE, signal });
  }
  const { Agent } = url.protocol === 'https:' ? await import('node:https') : http;
  return new Agent(KEEP_ALIVE);
}

import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { messageOf } from '../core/errors.ts';
import type { Clock } from '../core/ports/clock.ts';
import type { Meter } from '../core/ports/meter.ts';
import type { Limits, Price } from '../core/settings.ts';
import { Budget } from './budget.ts';
import { basePath } from './endpoints.ts';
import type { MeterLedger } from './ledger.ts';
import { Prices } from './prices.ts';
import { Rejection, reject } from './rejection.ts';
import { Session } from './session.ts';
import { type Environment, Upstream } from './upstream.ts';

/** A reply that is not streamed may take the providers ten minutes. */
const TIMEOUTS = { requestMs: 60_000, silenceMs: 11 * 60_000 };

export interface MeterOptions {
  ledger: MeterLedger;
  limits: Limits;
  prices: Record<string, Price>;
  clock: Clock;
  /** The run's total before this process. */
  spent: { usd: number | null; tokens: number };
  /** For HTTPS_PROXY, HTTP_PROXY and NO_PROXY. */
  env: Environment;
  /** How long an agent may take to send a request, and a provider to send anything. */
  timeouts?: Partial<typeof TIMEOUTS>;
}

export async function startMeter({
  ledger,
  limits,
  prices,
  clock,
  spent,
  env,
  timeouts,
}: MeterOptions): Promise<Meter> {
  const { requestMs, silenceMs } = { ...TIMEOUTS, ...timeouts };
  const services = {
    budget: new Budget(ledger, limits, { usd: spent.usd ?? 0, tokens: spent.tokens }),
    prices: new Prices(prices, clock),
    upstream: new Upstream(env, silenceMs),
    clock,
  };
  const sessions = new Map<string, Session>();

  const server = createServer(
    { requestTimeout: requestMs, connectionsCheckingInterval: Math.ceil(requestMs / 4), keepAliveTimeout: 0 },
    (request, response) => dispatch(sessions, request, response),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;

  function closeSession(session: Session) {
    sessions.delete(session.secret);
    return session.close();
  }

  return {
    port,
    open(options) {
      const session = new Session(services, options);
      sessions.set(session.secret, session);
      const root = `http://127.0.0.1:${port}/${session.secret}`;
      const baseUrls = Object.fromEntries(options.routes.map(({ provider }) => [provider, root + basePath(provider)]));
      return { standInKey: session.standInKey, baseUrls, close: () => closeSession(session) };
    },
    price: (usage) => services.prices.ofReported(usage),
    async close() {
      await Promise.all([...sessions.values()].map(closeSession));
      server.close().closeAllConnections();
      await services.upstream.close();
    },
  };
}

async function dispatch(sessions: Map<string, Session>, request: IncomingMessage, response: ServerResponse) {
  try {
    const [, secret = '', rest] = /^\/(\w+)(\/.*)$/.exec(request.url ?? '') ?? [];
    const session = sessions.get(secret);
    if (!session) throw new Rejection(403, 'This address belongs to no running iteration.');
    // On this status Codex falls back to plain requests.
    if (request.headers.upgrade?.toLowerCase() === 'websocket') {
      throw new Rejection(426, 'The meter takes no WebSocket.');
    }
    await session.serve(request, response, new URL(`http://meter${rest}`));
  } catch (error) {
    reject(response, error instanceof Rejection ? error : new Rejection(500, `The meter failed: ${messageOf(error)}.`));
    request.resume();
  }
}

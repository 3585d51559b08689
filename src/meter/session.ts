import { randomBytes } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { addCosts, NO_COST } from '../core/cost.ts';
import type { Clock } from '../core/ports/clock.ts';
import type { Cost, CostLimit, MeterEvent, SessionOptions } from '../core/ports/meter.ts';
import type { Account, Budget } from './budget.ts';
import { type Call, meterCall } from './call.ts';
import { findEndpoint } from './endpoints.ts';
import { outbound } from './headers.ts';
import type { Prices } from './prices.ts';
import { ErrorWatch, type ProviderError } from './provider-errors.ts';
import { Rejection } from './rejection.ts';
import { type Ending, relay } from './relay.ts';
import { readBody } from './request.ts';
import type { Usage } from './tariff.ts';
import type { Upstream } from './upstream.ts';

const TRAFFIC_EVERY_MS = 250;

export interface Services {
  budget: Budget;
  prices: Prices;
  upstream: Upstream;
  clock: Clock;
}

type Stop = Extract<MeterEvent, { type: 'refused' | 'failed' }>;

/** The model traffic of one iteration. */
export class Session {
  readonly secret = randomBytes(16).toString('hex');
  readonly standInKey = `loopctl-${this.secret}`;
  readonly services: Services;
  readonly account: Account;
  readonly errors = new ErrorWatch();
  /** The most tokens in any call so far, which bounds a conversation that the provider stores. */
  largestContext = 0;
  readonly #options: SessionOptions;
  readonly #inFlight = new Map<Promise<void>, () => void>();
  #total: Cost = NO_COST;
  #stop?: Stop;
  #lastTraffic = -Infinity;

  constructor(services: Services, options: SessionOptions) {
    this.services = services;
    this.account = { iteration: options.iteration, allowanceUsd: options.allowanceUsd, spentUsd: 0 };
    this.#options = options;
  }

  /** `target` is the request's URL without the secret. */
  async serve(request: IncomingMessage, response: ServerResponse, target: URL): Promise<void> {
    const abandoned = new AbortController();
    const closed = new AbortController();
    response.on('close', () => response.writableFinished || abandoned.abort());
    const answered = this.#answer(request, target, { response, abandoned: abandoned.signal, closed: closed.signal });
    this.#inFlight.set(answered, () => {
      abandoned.abort();
      closed.abort();
      response.destroy();
    });
    await answered.finally(() => this.#inFlight.delete(answered));
  }

  async close(): Promise<Cost> {
    for (const cut of this.#inFlight.values()) cut();
    await Promise.allSettled(this.#inFlight.keys());
    return this.#total;
  }

  /** Every later request is refused. */
  stop(event: Stop): void {
    if (this.#stop) return;
    this.#stop = event;
    this.#options.onEvent(event);
  }

  noteTraffic(): void {
    if (performance.now() - this.#lastTraffic < TRAFFIC_EVERY_MS) return;
    this.#lastTraffic = performance.now();
    this.#options.onEvent({ type: 'traffic' });
  }

  /** Without `contextTokens` from the provider there is only a high estimate, which must not cut an iteration. */
  noteCharge(cost: Cost, usage: Usage, contextTokens = 0): void {
    this.#total = addCosts(this.#total, cost);
    this.largestContext = Math.max(this.largestContext, usage.input + usage.output);
    this.#options.onEvent({ type: 'charged', total: this.#total, contextTokens });
  }

  noteUsedUp(limit: CostLimit): void {
    this.#options.onEvent({ type: 'used-up', limit });
  }

  noteError(error: ProviderError): void {
    const event = this.errors.judge(error, this.services.clock.now());
    if (event) this.#options.onEvent(event);
  }

  async #answer(request: IncomingMessage, target: URL, link: Pick<Call, 'response' | 'abandoned' | 'closed'>) {
    const { route, endpoint } = this.#route(request.method, target.pathname);
    const bytes = await readBody(request);
    const address = { pathname: endpoint.path, searchParams: target.searchParams };
    const call = {
      ...link,
      route,
      endpoint,
      bytes,
      outbound: outbound(route, this.standInKey, address, request.headers),
    };

    const ending = this.#stop ? undefined : await this.#forward(call);
    if (!ending) throw new Rejection(endpoint.api.refusalStatus, this.#refusal());
    if (ending.type === 'cut') throw ending.rejection;
    link.response.end();
  }

  #route(method: string | undefined, path: string) {
    for (const route of method === 'POST' ? this.#options.routes : []) {
      const endpoint = findEndpoint(route.provider, path);
      if (endpoint) return { route, endpoint };
    }
    throw new Rejection(404, 'The meter passes on model calls and token counts only.');
  }

  async #forward(call: Call): Promise<Ending | undefined> {
    const { budget, upstream } = this.services;
    this.noteTraffic();
    try {
      if (call.endpoint.billed) return await meterCall(this, call);
      const key = call.route.key?.value;
      return await relay({ ...call, upstream, key, body: call.bytes, signal: call.abandoned, read: (chunk) => chunk });
    } catch (error) {
      if (error !== budget.failure) throw error;
      return undefined;
    } finally {
      if (budget.failure) this.stop({ type: 'failed', error: budget.failure });
    }
  }

  /** It has no digits and does not speak of rates, or opencode would retry. */
  #refusal(): string {
    if (this.#stop?.type === 'refused') return `The budget is spent (limits.${this.#stop.limit}). Stop now.`;
    return 'Spending cannot be recorded, so no more is allowed. Stop now.';
  }
}

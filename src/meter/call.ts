import type { ServerResponse } from 'node:http';
import type { Route } from '../core/ports/meter.ts';
import type { Observed } from './apis/api.ts';
import { chargeFor, mostCharacters, quoteFor, worstInput } from './billing.ts';
import type { Endpoint } from './endpoints.ts';
import type { Outbound } from './headers.ts';
import { isPremium } from './prices.ts';
import { type Ending, relay } from './relay.ts';
import { replyReader } from './reply-reader.ts';
import { bodyToForward, parseRequest } from './request.ts';
import type { Session } from './session.ts';
import { costOf } from './tariff.ts';

export interface Call {
  route: Route;
  endpoint: Endpoint;
  outbound: Outbound;
  bytes: Buffer;
  response: ServerResponse;
  /** Aborts when the agent hangs up or the session closes. */
  abandoned: AbortSignal;
  /** Aborts when the session closes. */
  closed: AbortSignal;
}

/** One model call: reserve, forward, settle. Undefined if the budget did not let it go. */
export async function meterCall(session: Session, call: Call): Promise<Ending | undefined> {
  const { budget, prices, upstream } = session.services;
  const { route, endpoint, outbound, response } = call;
  const request = parseRequest(endpoint.api, call.bytes, { path: endpoint.path, upstream: route.upstream });
  // A discount counts only once the reply confirms it.
  const tier = isPremium(request.tier) ? request.tier : undefined;
  const tariff = await prices.tariff(route.provider, request.model, tier);
  const input = worstInput(request, tariff, session.largestContext);

  const hold = await budget.reserve({
    account: session.account,
    quote: quoteFor(request, input, tariff),
    costWith: (output) => ({ ...costOf({ ...input, output }, tariff), estimated: true }),
    signal: call.abandoned,
    onWait: () => session.noteTraffic(),
  });
  if (typeof hold === 'string') {
    session.stop({ type: 'refused', limit: hold });
    return undefined;
  }

  const reply: Observed = { streamedCharacters: 0 };
  const read = replyReader(endpoint.api, reply, request.usageOnRequest?.isAnswer);
  const round = session.errors.round;
  const ending = await relay({
    upstream,
    outbound,
    response,
    body: bodyToForward(request, hold.output),
    key: route.key?.value,
    // Hanging up does not stop the bill for a reply that comes whole, so that one is awaited for its usage.
    signal: request.streamed || call.abandoned.aborted ? call.abandoned : call.closed,
    read(chunk) {
      session.noteTraffic();
      const shown = read(chunk);
      const overran = !reply.finished && reply.streamedCharacters > mostCharacters(request, hold.output);
      if (overran) throw new Error('its reply ran past the reservation');
      return shown;
    },
  });

  const finalTariff = reply.tier ? await prices.tariff(route.provider, request.model, reply.tier) : tariff;
  const { cost, usage } = chargeFor(ending, reply, { ...input, output: hold.output }, finalTariff);
  budget.settle(hold, cost);
  if (usage) session.noteCharge(cost, usage, reply.usage?.input);

  const wasCutShort = (reply.finished || ending.type === 'cut') && usage && usage.output >= hold.output;
  if (hold.lastOf && wasCutShort) session.noteUsedUp(hold.lastOf);

  const { login } = outbound;
  if (ending.type === 'error') session.noteError({ ...ending, login, round });
  else if (reply.error) session.noteError({ status: 200, headers: {}, body: JSON.stringify(reply.error), round });
  else if (ending.type === 'complete') session.errors.succeeded();
  return ending;
}

import { NO_COST } from '../core/cost.ts';
import type { Observed } from './apis/api.ts';
import type { KnownCost } from './cost.ts';
import { BYTES_PER_TOKEN, UNSEEN_TOKENS } from './estimate.ts';
import type { Quote } from './plan.ts';
import type { Ending } from './relay.ts';
import type { ModelRequest } from './request.ts';
import { costOf, ratesAt, type Tariff, type Usage } from './tariff.ts';

/** A shorter reply is not worth its input. */
const LEAST_USEFUL_OUTPUT = 256;
/** More than any honest reply averages, so a stream that gets this far has ignored its cap. */
const MOST_CHARACTERS_PER_TOKEN = 16;

/** The most that a request's input can cost: none of it read from a cache, and all of it written to one. */
export function worstInput(request: ModelRequest, tariff: Tariff, largestContext: number): Usage {
  const input = request.input.tokens + (request.continues ? largestContext || UNSEEN_TOKENS : 0);
  const rates = ratesAt(tariff, input);
  return {
    input,
    output: 0,
    cacheWrite: rates.cacheWrite >= rates.input ? input : 0,
    cacheWriteHour: request.input.cachesForHour ? input : 0,
  };
}

export function quoteFor(request: ModelRequest, input: Usage, tariff: Tariff): Quote {
  const mostOutput = request.cap ?? request.longestOutput;
  const canShorten = request.withCap || request.streamed;
  return {
    input: costOf(input, tariff),
    perOutputToken: { usd: ratesAt(tariff, input.input).output, tokens: 1 },
    mostOutput,
    leastOutput: canShorten ? Math.min(mostOutput, request.lowestCap ?? LEAST_USEFUL_OUTPUT) : mostOutput,
  };
}

/** Where a stream is cut: at its reservation if no cap holds it, and otherwise only if the cap is ignored. */
export function mostCharacters(request: ModelRequest, reservedOutput: number): number {
  const capped = request.cap !== undefined || (request.withCap && reservedOutput < request.longestOutput);
  return Math.max(reservedOutput, LEAST_USEFUL_OUTPUT) * (capped ? MOST_CHARACTERS_PER_TOKEN : BYTES_PER_TOKEN);
}

export interface Charge {
  cost: KnownCost;
  /** Unset if the provider bills nothing. */
  usage?: Usage;
}

/** What to charge for a call, given how it ended. */
export function chargeFor(ending: Ending, reply: Observed, reserved: Usage, tariff: Tariff): Charge {
  const charge = (usage: Usage, estimated: boolean): Charge => ({
    cost: { ...costOf(usage, tariff), ...(estimated && { estimated }) },
    usage,
  });
  if (ending.type === 'error' || (ending.type === 'cut' && !ending.sent)) return { cost: NO_COST };

  // Every call has input, so a count of none is a server that does not count.
  const reported = reply.usage?.input ? reply.usage : undefined;
  if (reported && reply.finished) return charge(reported, false);
  if (!reported && ending.type === 'complete' && !reply.error) return charge(reserved, true);

  const streamed = Math.min(Math.ceil(reply.streamedCharacters / BYTES_PER_TOKEN), reserved.output);
  return charge({ ...(reported ?? reserved), output: Math.max(reported?.output ?? 0, streamed) }, true);
}

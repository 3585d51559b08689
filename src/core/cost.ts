import type { Cost } from './ports/meter.ts';

export const NO_COST = Object.freeze({ usd: 0, tokens: 0, calls: 0 });
export const UNKNOWN_COST: Cost = { usd: null, tokens: 0, calls: 0 };

/** The total is unknown only if both parts are. */
export function addCosts(first: Cost, second: Cost): Cost {
  const assumed = [...new Set([...(first.assumed ?? []), ...(second.assumed ?? [])])];
  return {
    usd: first.usd === null && second.usd === null ? null : (first.usd ?? 0) + (second.usd ?? 0),
    tokens: first.tokens + second.tokens,
    calls: first.calls + second.calls,
    ...((first.estimated || second.estimated) && { estimated: true }),
    ...(assumed.length > 0 && { assumed }),
  };
}

import type { Cost } from '../core/ports/meter.ts';

export interface Amount {
  usd: number;
  tokens: number;
}

export type KnownCost = Cost & Amount;

export const NO_COST: Readonly<KnownCost> = Object.freeze({ usd: 0, tokens: 0, calls: 0 });

export function addCost(total: Cost, more: Cost): Cost {
  const usd = (total.usd ?? 0) + (more.usd ?? 0);
  const unknown = usd === 0 && (total.usd === null || more.usd === null);
  const assumed = [...new Set([...(total.assumed ?? []), ...(more.assumed ?? [])])];
  return {
    usd: unknown ? null : usd,
    tokens: total.tokens + more.tokens,
    calls: total.calls + more.calls,
    ...((total.estimated || more.estimated) && { estimated: true }),
    ...(assumed.length > 0 && { assumed }),
  };
}

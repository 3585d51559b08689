import type { Cost } from '../core/ports/meter.ts';

export interface Amount {
  usd: number;
  tokens: number;
}

export type KnownCost = Cost & Amount;

import type { CostLimit } from '../core/ports/meter.ts';
import type { Amount } from './cost.ts';

/** Few replies are longer, so a call that can have this much does not wait for more. */
const AMPLE_OUTPUT = 32_000;

/** What is left under one limit. */
export interface Room {
  limit: CostLimit;
  unit: keyof Amount;
  /** The ceiling, less what is spent. */
  left: number;
  /** The part of that which calls in flight have reserved. */
  held: number;
}

export interface Quote {
  input: Amount;
  perOutputToken: Amount;
  mostOutput: number;
  leastOutput: number;
}

export interface Grant {
  output: number;
  /** The limit of which this output is all that is left. */
  lastOf?: CostLimit;
}

export type Plan = ({ action: 'go' } & Grant) | { action: 'wait' } | { action: 'refuse'; limit: CostLimit };

/** Whether a call can go now, and with how many tokens of output. */
export function plan(quote: Quote, rooms: Room[]): Plan {
  const affordable = (unit: keyof Amount, amount: number) => {
    const forOutput = amount - quote.input[unit];
    if (forOutput < 0) return -1;
    const each = quote.perOutputToken[unit];
    return each === 0 ? quote.mostOutput : Math.min(quote.mostOutput, Math.floor(forOutput / each));
  };

  const exhausted = rooms.find(({ unit, left }) => affordable(unit, left) < quote.leastOutput);
  if (exhausted) return { action: 'refuse', limit: exhausted.limit };

  const now = Math.min(...rooms.map(({ unit, left, held }) => affordable(unit, left - held)));
  const onceSettled = Math.min(...rooms.map(({ unit, left }) => affordable(unit, left)));
  const enough = Math.min(onceSettled, Math.max(AMPLE_OUTPUT, quote.leastOutput));
  if (now < enough) return { action: 'wait' };

  const emptied = now < quote.mostOutput ? rooms.find(({ unit, left }) => affordable(unit, left) === now) : undefined;
  return { action: 'go', output: now, lastOf: emptied?.limit };
}

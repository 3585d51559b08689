import type { Price } from '../core/settings.ts';
import type { ScriptedRequest } from './script.ts';

export interface Bill {
  usd: number;
  tokens: number;
}

/** For a model that `prices` does not name: the list price of the scripted agent's own model. */
export const DEFAULT_PRICE: Price = { input: 3, output: 15, cache_read: 0.3, cache_write: 3.75 };

/** The provider's side of the account. It shares no code with the meter, so that each can test the other. */
export function billFor(requests: ScriptedRequest[], prices: Record<string, Price>): Bill {
  let microUsd = 0;
  let tokens = 0;
  for (const { api, model, usage } of requests) {
    const price = prices[model] ?? DEFAULT_PRICE;
    // Only Anthropic tells cache writes from other input.
    const writePrice = api === 'anthropic' ? price.cache_write : undefined;
    microUsd += usage.input * price.input + usage.output * price.output;
    microUsd += usage.cacheRead * (price.cache_read ?? price.input) + usage.cacheWrite * (writePrice ?? price.input);
    tokens += usage.input + usage.cacheRead + usage.cacheWrite + usage.output;
  }
  return { usd: microUsd / 1e6, tokens };
}

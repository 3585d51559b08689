import type { ModelPrice } from '@pydantic/genai-prices';
import type { KnownCost } from './cost.ts';

export interface Usage {
  /** All of it, cached or not. */
  input: number;
  /** Reasoning included. */
  output: number;
  cacheRead?: number;
  /** Those kept for an hour included. */
  cacheWrite?: number;
  cacheWriteHour?: number;
  webSearches?: number;
}

/** What one model costs, at one level of service. */
export interface Tariff {
  model: string;
  prices: ModelPrice;
  /** Applies to every price. */
  markup: number;
  assumed: boolean;
}

export function costOf(usage: Usage, tariff: Tariff): KnownCost {
  const { input, output, cacheRead = 0, cacheWrite = 0, cacheWriteHour = 0, webSearches = 0 } = usage;
  const rates = ratesAt(tariff, input);
  const usd =
    Math.max(0, input - cacheRead - cacheWrite) * rates.input +
    cacheRead * rates.cacheRead +
    Math.max(0, cacheWrite - cacheWriteHour) * rates.cacheWrite +
    cacheWriteHour * rates.cacheWriteHour +
    output * rates.output +
    webSearches * rates.webSearch;
  return { usd, tokens: input + output, calls: 1, ...(tariff.assumed && { assumed: [tariff.model] }) };
}

/** Dollars for one of each. Past a context size, the dearer tier applies to the whole call. */
export function ratesAt({ prices, markup }: Tariff, inputTokens: number) {
  function rate(key: string, per = 1e6): number | undefined {
    const price = prices[key];
    if (price === undefined) return undefined;
    if (typeof price === 'number') return (price * markup) / per;
    const tier = price.tiers.findLast(({ start }) => inputTokens > start);
    return ((tier?.price ?? price.base) * markup) / per;
  }
  const input = rate('input_mtok') ?? 0;
  const cacheWrite = rate('cache_write_mtok') ?? input;
  return {
    input,
    output: rate('output_mtok') ?? 0,
    cacheRead: rate('cache_read_mtok') ?? input,
    cacheWrite,
    cacheWriteHour: rate('cache_write_1h_mtok') ?? cacheWrite,
    webSearch: rate('web_searches_kcount', 1000) ?? 0,
  };
}

import type { Clock } from '../core/ports/clock.ts';
import type { Cost, Provider, ReportedUsage } from '../core/ports/meter.ts';
import type { Price } from '../core/settings.ts';
import { costOf, type Tariff } from './tariff.ts';

/** For a faster level of service whose price is not known: the most that each provider has asked for one. */
const PREMIUM_MARKUP: Record<Provider, number> = { anthropic: 6, openai: 2.5, google: 2 };

export function isPremium(tier: string | undefined): boolean {
  return tier === 'priority' || tier === 'fast';
}

/** The user's prices, then the table's, then assumed ones. */
export class Prices {
  readonly #own: Map<string, Price>;
  readonly #clock: Clock;

  constructor(own: Record<string, Price>, clock: Clock) {
    this.#own = new Map(Object.entries(own));
    this.#clock = clock;
  }

  async tariff(provider: Provider, model: string, tier?: string): Promise<Tariff> {
    const { prices, assumed, coversTier } = await this.#lookUp(provider, model, tier);
    if (isPremium(tier) && !coversTier) return { model, prices, markup: PREMIUM_MARKUP[provider], assumed: true };
    return { model, prices, markup: 1, assumed };
  }

  async ofReported(reported: ReportedUsage): Promise<Cost> {
    const { usd, model, inputTokens, outputTokens, cacheReadTokens = 0, cacheWriteTokens = 0 } = reported;
    const input = inputTokens + cacheReadTokens + cacheWriteTokens;
    const tokens = input + outputTokens;
    if (usd) return { usd, tokens, calls: 0 };
    if (tokens === 0) return { usd: usd ?? null, tokens, calls: 0 };

    const name = model ?? 'unnamed model';
    const tariff = await this.tariff(likelyProvider(name), name);
    const usage = { input, output: outputTokens, cacheRead: cacheReadTokens, cacheWrite: cacheWriteTokens };
    return { ...costOf(usage, withoutTiers(tariff)), calls: 0, estimated: true };
  }

  async #lookUp(provider: Provider, model: string, tier: string | undefined) {
    const bareName = model.slice(model.lastIndexOf('/') + 1);
    const own = this.#own.get(model) ?? this.#own.get(bareName);
    if (own) {
      const prices = {
        input_mtok: own.input,
        output_mtok: own.output,
        cache_read_mtok: own.cache_read,
        cache_write_mtok: own.cache_write,
      };
      return { prices, assumed: false, coversTier: false };
    }
    const { lookUp } = await import('./price-table.ts');
    return lookUp({ provider, model: bareName.toLowerCase(), tier, timestamp: new Date(this.#clock.now()) });
  }
}

function likelyProvider(model: string): Provider {
  if (/gemini/i.test(model)) return 'google';
  return /gpt|codex/i.test(model) ? 'openai' : 'anthropic';
}

/** A total over many calls says nothing of the size of any one context. */
function withoutTiers(tariff: Tariff): Tariff {
  const bases = Object.entries(tariff.prices).map(([key, price]) => [
    key,
    typeof price === 'object' ? price.base : price,
  ]);
  return { ...tariff, prices: Object.fromEntries(bases) };
}

import { calcPrice, findProvider, type ModelInfo, type ModelPrice } from '@pydantic/genai-prices';
import type { Provider } from '../core/ports/meter.ts';

const PROVIDERS: Provider[] = ['anthropic', 'openai', 'google'];
const NOT_A_FAMILY = new Set(['latest', 'preview', 'exp']);

interface Query {
  provider: Provider;
  model: string;
  tier?: string;
  timestamp: Date;
}

/** A search of the table takes about a millisecond, and agents ask for the same few models. */
const listings = new Map<string, { listing: ModelInfo; assumed: boolean }>();

/** The table takes some 15 MB, so import this file only when a price is needed. */
export function lookUp(query: Query): { prices: ModelPrice; assumed: boolean; coversTier: boolean } {
  const { provider, model, tier, timestamp } = query;
  const key = `${provider} ${model}`;
  const { listing, assumed } = listings.get(key) ?? search(provider, model);
  listings.set(key, { listing, assumed });
  return {
    prices: pricesOf(listing, timestamp, tier),
    assumed,
    coversTier: listing.price_variants?.some(({ when }) => when.service_tier === tier) ?? false,
  };
}

function search(provider: Provider, model: string) {
  const known = (calcPrice({}, model, { providerId: provider }) ?? calcPrice({}, model))?.model;
  return { listing: known ?? newestOfFamily(model) ?? dearest(provider), assumed: !known };
}

function pricesOf(listing: ModelInfo, timestamp: Date, tier = 'default'): ModelPrice {
  const provider = { id: 'only', name: 'only', api_pattern: '', models: [{ ...listing, match: { equals: 'only' } }] };
  return calcPrice({}, 'only', { provider, timestamp, priceContext: { service_tier: tier } })?.model_price ?? {};
}

function modelsOf(providerId: Provider): ModelInfo[] {
  const models = findProvider({ providerId })?.models ?? [];
  // Google also resells the models of others.
  return providerId === 'google' ? models.filter(({ id }) => id.startsWith('gemini')) : models;
}

function newestOfFamily(model: string): ModelInfo | undefined {
  const family = familyOf(model);
  return PROVIDERS.flatMap(modelsOf)
    .filter(({ id }) => familyOf(id) === family)
    .sort((a, b) => versionOf(a.id) - versionOf(b.id))
    .at(-1);
}

/** The words of its name: `claude-opus-5-6` and `claude-3-opus-latest` are both "claude opus". */
function familyOf(model: string): string {
  const words = model.match(/(?<!\d)[a-z]+/g) ?? [];
  return words.filter((word) => !NOT_A_FAMILY.has(word)).join(' ');
}

function versionOf(model: string): number {
  const [, major = 0, minor = 0] = /(\d+)(?:[.-](\d\d?)(?!\d))?/.exec(model) ?? [];
  return Number(major) * 100 + Number(minor);
}

function dearest(provider: Provider): ModelInfo {
  const outputPrice = ({ prices }: ModelInfo) => {
    const price = (Array.isArray(prices) ? prices.at(-1)?.prices : prices)?.output_mtok ?? 0;
    return typeof price === 'number' ? price : price.base;
  };
  return modelsOf(provider).reduce((most, listing) => (outputPrice(listing) > outputPrice(most) ? listing : most));
}

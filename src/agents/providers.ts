import { UsageError } from '../core/errors.ts';
import type { Provider, Route } from '../core/ports/meter.ts';
import type { Routed, Variables } from './adapter.ts';

/** Each provider's variables. The keys are in the order in which its own tools try them. */
export const PROVIDERS = {
  anthropic: {
    upstream: 'https://api.anthropic.com',
    baseUrl: 'ANTHROPIC_BASE_URL',
    keys: ['ANTHROPIC_AUTH_TOKEN', 'ANTHROPIC_API_KEY', 'CLAUDE_CODE_OAUTH_TOKEN'],
  },
  openai: {
    upstream: 'https://api.openai.com/v1',
    baseUrl: 'OPENAI_BASE_URL',
    keys: ['OPENAI_API_KEY', 'CODEX_API_KEY'],
  },
  google: {
    upstream: 'https://generativelanguage.googleapis.com',
    baseUrl: 'GOOGLE_GEMINI_BASE_URL',
    keys: ['GEMINI_API_KEY', 'GOOGLE_API_KEY', 'GOOGLE_GENERATIVE_AI_API_KEY'],
  },
} satisfies Record<Provider, { upstream: string; baseUrl: string; keys: string[] }>;

export const SECRET_VARIABLES: string[] = [
  ...Object.values(PROVIDERS).flatMap(({ keys }) => keys),
  'ANTHROPIC_CUSTOM_HEADERS',
  'ANTHROPIC_FOUNDRY_API_KEY',
  'AWS_BEARER_TOKEN_BEDROCK',
  'AZURE_OPENAI_API_KEY',
  'CLAUDE_CODE_OAUTH_REFRESH_TOKEN',
  'CODEX_ACCESS_TOKEN',
  'GEMINI_CLI_CUSTOM_HEADERS',
  'GOOGLE_CLOUD_ACCESS_TOKEN',
  'OPENCODE_API_KEY',
  'OPENCODE_AUTH_CONTENT',
  'OPENCODE_CONFIG_CONTENT',
  'OPENROUTER_API_KEY',
];

export interface Key {
  value: string;
  /** Where it came from: a variable's name, or a file's. */
  source: string;
  bearer?: boolean;
}

/** For a server that asks for no key, such as a local model. */
export const NO_KEY: Key = { value: 'none', source: 'none needed' };

export function keyIn(env: Variables, names: string[]): Key | undefined {
  const source = names.find((name) => env[name]?.trim());
  if (!source) return undefined;
  return { value: env[source]?.trim() ?? '', source, bearer: source.endsWith('_TOKEN') };
}

export function keyFrom(source: string, value: string): Key | undefined {
  return value.trim() ? { value: value.trim(), source } : undefined;
}

export function routeTo(provider: Provider, baseUrl: string | undefined, key?: Key): Route {
  const upstream = (baseUrl?.trim() || PROVIDERS[provider].upstream).replace(/\/+$/, '');
  if (!/^https?:\/\//i.test(upstream) || !URL.canParse(upstream)) {
    const fix = `Correct ${PROVIDERS[provider].baseUrl}, or the base URL in the agent’s own settings.`;
    throw new UsageError(`The base URL for ${provider} is not an http or https URL.`, fix);
  }
  return key ? { provider, upstream, key: { value: key.value, bearer: key.bearer } } : { provider, upstream };
}

export function keyAccess(provider: Provider, baseUrl: string | undefined, key: Key): Routed {
  const route = routeTo(provider, baseUrl, key);
  const place = route.upstream === PROVIDERS[provider].upstream ? '' : ` at ${hostOf(route.upstream)}`;
  return { route, billing: `API key (${key.source})${place}` };
}

export function hostOf(url: string): string {
  return new URL(url).host;
}

/** The hosts of those values that are URLs. */
export function hostsIn(values: unknown[]): string[] {
  return values.map(String).flatMap((value) => (/^https?:/.test(value) && URL.canParse(value) ? hostOf(value) : []));
}

export function variablesLike(env: Record<string, unknown>, pattern: RegExp): Record<string, string> {
  const matching = Object.entries(env).filter(([name, value]) => pattern.test(name) && value !== undefined);
  return Object.fromEntries(matching.map(([name, value]) => [name, String(value)]));
}

export function isOn(value: string | undefined): boolean {
  return /^(1|true|yes|on)$/i.test(value?.trim() ?? '');
}

export function vertexHosts(region = 'global'): string[] {
  const prefix = region === 'global' ? '' : `${region}-`;
  return [`${prefix}aiplatform.googleapis.com`, 'oauth2.googleapis.com'];
}

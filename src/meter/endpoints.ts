import type { Provider } from '../core/ports/meter.ts';
import { anthropic } from './apis/anthropic.ts';
import type { Api } from './apis/api.ts';
import { chat } from './apis/chat.ts';
import { gemini } from './apis/gemini.ts';
import { responses } from './apis/responses.ts';

const APIS: Record<Provider, Api[]> = { anthropic: [anthropic], openai: [responses, chat], google: [gemini] };

export interface Endpoint {
  api: Api;
  /** False for a token count. */
  billed: boolean;
  /** Below the route's upstream. */
  path: string;
}

/** The part of a base URL that follows the session's secret. */
export function basePath(provider: Provider): string {
  return provider === 'openai' ? '/openai/v1' : `/${provider}`;
}

export function findEndpoint(provider: Provider, fullPath: string): Endpoint | undefined {
  if (!fullPath.startsWith(basePath(provider))) return undefined;
  const path = fullPath.slice(basePath(provider).length);
  const api = APIS[provider].find(({ callPath, countPath }) => callPath.test(path) || countPath?.test(path));
  return api && { api, billed: api.callPath.test(path), path };
}

import { isCount, type JsonObject } from '../json.ts';
import { Rejection } from '../rejection.ts';
import type { Usage } from '../tariff.ts';

/** All that differs between the providers' APIs. */
export interface Api {
  /** Model calls, below the route's base URL. */
  callPath: RegExp;
  /** Token counts, which are free. */
  countPath?: RegExp;
  /** The status that makes this API's agents stop without a retry. */
  refusalStatus: number;
  /** Throws a Rejection for a request whose cost cannot be bounded. */
  describe(body: JsonObject, target: { path: string; upstream: string }): CallTerms;
  /** Takes note of one event of a stream, or of the fields of a whole reply. */
  observe(message: JsonObject, reply: Observed): void;
}

export interface CallTerms {
  model: unknown;
  streamed: boolean;
  tier?: string;
  /** The request's own output cap. */
  cap?: number;
  /** The most output to expect without one. */
  longestOutput: number;
  /** The lowest cap that the API accepts for this request. */
  lowestCap?: number;
  /** The body with this output cap. Unset where the API takes none. */
  withCap?: (tokens: number) => JsonObject;
  /** The provider adds input that it has stored. */
  continues?: boolean;
  /** Set if the stream has usage only on request: the fields that ask for it, and how to tell the event that has it. */
  usageOnRequest?: { fields: JsonObject; isAnswer(message: JsonObject): boolean };
}

export interface Observed {
  usage?: Usage;
  /** The provider has said that the reply is complete. */
  finished?: boolean;
  tier?: string;
  /** An error inside a reply that began well. */
  error?: unknown;
  streamedCharacters: number;
}

export function capIn(fields: JsonObject, name: string): number | undefined {
  const cap = fields[name] ?? undefined;
  if (cap === undefined || isCount(cap)) return cap;
  throw new Rejection(400, `${name} must be a whole number.`);
}

export function forbid(asked: unknown, feature: string): void {
  if (asked) throw new Rejection(400, `The meter cannot bound the cost of ${feature}, so it does not pass that on.`);
}

export function asksForMoreThanText(modalities: unknown): boolean {
  return [modalities ?? []].flat().some((modality) => modality !== 'text' && modality !== 'TEXT');
}

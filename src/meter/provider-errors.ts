import type { IncomingHttpHeaders } from 'node:http';
import type { MeterEvent } from '../core/ports/meter.ts';
import { countOf, type JsonObject, objectOf, objectsOf, parseJson, textOf } from './json.ts';

/** Limits by the minute pass within this, and agents wait those out by themselves. */
const PASSING_LIMIT_MS = 60_000;
/** Codex tries its stored login twice before it renews it. */
const REPEATS_THAT_PROVE = 3;
const LONGEST_MESSAGE = 500;
const DENIAL_CODES = ['insufficient_quota', 'billing_error', 'usage_not_included', 'API_KEY_INVALID'];

export interface ProviderError {
  status: number;
  headers: IncomingHttpHeaders;
  body: string;
  /** The agent's own credential, if that was passed on. */
  login?: string;
  /** The watch's `round` when the request was sent. */
  round: number;
}

/** Tells the errors that should end an iteration from those that the agent can get past. */
export class ErrorWatch {
  /** Requests sent together fail together, which is not a repeat. */
  round = 0;
  #doubts: { status: number; login?: string }[] = [];

  succeeded(): void {
    this.#doubts = [];
  }

  judge(failure: ProviderError, now: number): MeterEvent | undefined {
    const { status, headers, body, login } = failure;
    const error = errorIn(body);
    const message = (textOf(error.message) || body.trim() || `HTTP status ${status}`).slice(0, LONGEST_MESSAGE);
    const codes = [error.type, error.code, ...objectsOf(error.details).map(({ reason }) => reason)].map(textOf);

    if (status === 401 && login) {
      const doubts = this.#doubt(failure);
      const renewedInVain = doubts.some((earlier) => earlier.login !== login);
      return renewedInVain || doubts.length >= REPEATS_THAT_PROVE ? { type: 'access-denied', message } : undefined;
    }
    const noCredit = codes.some((code) => DENIAL_CODES.includes(code)) || /credit balance is too low/i.test(message);
    if (noCredit || [401, 402, 403].includes(status)) return { type: 'access-denied', message };

    const spendLimit = status === 400 && /reached your .*usage limits/i.test(message);
    if (status !== 429 && !spendLimit && !codes.includes('usage_limit_reached')) return undefined;
    // Google gives a delay of seconds even when the day's quota is gone.
    if (isDailyQuota(error)) return { type: 'usage-limit', message };

    const resetAt = resetTime(headers, error, now);
    const stated =
      spendLimit ||
      codes.includes('usage_limit_reached') ||
      headers['anthropic-ratelimit-unified-status'] === 'rejected';
    if (resetAt === undefined) {
      return stated || this.#doubt(failure).length >= REPEATS_THAT_PROVE ? { type: 'usage-limit', message } : undefined;
    }
    return stated || resetAt - now > PASSING_LIMIT_MS ? { type: 'usage-limit', message, resetAt } : undefined;
  }

  /** The errors of this status since the last success. */
  #doubt({ status, login, round }: ProviderError) {
    if (round === this.round) {
      this.round++;
      this.#doubts.push({ status, login });
    }
    return this.#doubts.filter((doubt) => doubt.status === status);
  }
}

function errorIn(body: string): JsonObject {
  const outer = objectOf([parseJson(body)].flat()[0]);
  return typeof outer.error === 'string' ? { message: outer.error } : objectOf(outer.error ?? outer);
}

function isDailyQuota(error: JsonObject): boolean {
  const violations = objectsOf(error.details).flatMap((detail) => objectsOf(detail.violations));
  return violations.some(({ quotaId }) => textOf(quotaId).includes('PerDay'));
}

function resetTime(headers: IncomingHttpHeaders, error: JsonObject, now: number): number | undefined {
  const after = (seconds: unknown) => now + Number.parseFloat(textOf(seconds)) * 1000;
  const rejected = headers['anthropic-ratelimit-unified-status'] === 'rejected';
  const [, day, time] = /regain access on (\d{4}-\d\d-\d\d) at (\d\d:\d\d) UTC/.exec(textOf(error.message)) ?? [];
  const candidates = [
    rejected ? Number(headers['anthropic-ratelimit-unified-reset']) * 1000 : 0,
    countOf(error.resets_at) * 1000,
    countOf(error.resets_in_seconds) && now + countOf(error.resets_in_seconds) * 1000,
    ...objectsOf(error.details).map(({ retryDelay }) => after(retryDelay)),
    Date.parse(`${day}T${time}Z`),
    after(headers['retry-after']),
    Date.parse(textOf(headers['retry-after'])),
  ];
  const resetAt = candidates.find((at) => new Date(at).getTime() > 0);
  return resetAt && Math.ceil(resetAt);
}

import type { Ending } from './outcome.ts';
import { commandFor, type Situation } from './situation.ts';
import { oneLine, sentence } from './text.ts';

export type Availability =
  { kind: 'ready'; agent: number } | { kind: 'wait'; until: number; why: string } | { kind: 'end'; ending: Ending };

const BACKOFF_AFTER_FAILURES_MS = [1_000, 5_000];

/** Which agent can work now, by its place in `situation.agents`, or else how long to wait for one. */
export function availableAgent({ state, settings, agents, now }: Situation, { lastTry = false }): Availability {
  const failure = state.failures.at(-1);
  const retryAt = failure ? failure.at + (BACKOFF_AFTER_FAILURES_MS[state.failures.length - 1] ?? 0) : now;
  if (failure && retryAt > now) {
    return { kind: 'wait', until: retryAt, why: sentence(`The agent failed: ${oneLine(failure.message)}`) };
  }

  const limits = agents.map((agent) => state.usageLimits.get(agent));
  const free = limits.flatMap((limit, index) => (limit && limit.until > now ? [] : [index]));
  const agent = (lastTry ? free.find((index) => index > 0) : undefined) ?? free[0];
  const [soonest] = limits.filter((limit) => limit !== undefined).sort((a, b) => a.until - b.until);
  if (agent !== undefined || !soonest) return { kind: 'ready', agent: agent ?? 0 };

  const message = oneLine(soonest.message);
  if (soonest.until - (soonest.guessingSince ?? now) <= settings.limits.wait) {
    return { kind: 'wait', until: soonest.until, why: sentence(`Usage limit: ${message}`) };
  }
  const when = soonest.guessingSince ? 'has outlasted' : `resets at ${new Date(soonest.until).toISOString()}, past`;
  const reason = sentence(`The usage limit ${when} limits.wait: ${message}`);
  return { kind: 'end', ending: { outcome: 'rate-limited', reason, next: commandFor(state, 'run') } };
}

import prettyMs from 'pretty-ms';
import type { Ending } from './outcome.ts';
import type { CostLimit } from './ports/meter.ts';
import { CONFIG_FILE } from './settings.ts';
import { commandFor, type Situation } from './situation.ts';
import { workedMs } from './state.ts';
import { count, dollars } from './text.ts';

/** Twice a tiny ceiling would still not fit a real agent's first call. */
const LEAST_ADVISED_USD = 2;
const LEAST_ADVISED_TOKENS = 200_000;
const COST_LIMITS: CostLimit[] = ['usd', 'tokens', 'iteration_usd', 'daily_usd', 'monthly_usd'];

/** The limit that leaves no room for another iteration, if there is one. */
export function limitReached(situation: Situation): Ending | undefined {
  return iterationLimit(situation) ?? costLimit(situation) ?? timeLimit(situation);
}

function iterationLimit({ state, settings: { limits }, usage }: Situation): Ending | undefined {
  if (state.iterations.size >= limits.iterations) {
    return {
      outcome: 'max-iterations',
      reason: `The limit of ${count(limits.iterations, 'iteration')} was reached.`,
      next: commandFor(state, 'resume', '--max-iterations', String(state.iterations.size * 2)),
    };
  }
  if (usage && limits.daily_iterations !== undefined && usage.dailyIterations >= limits.daily_iterations) {
    return {
      outcome: 'max-iterations',
      reason: `Today's limit of ${count(limits.daily_iterations, 'iteration')} was reached; it reopens at midnight UTC.`,
      next: commandFor(state, 'run'),
    };
  }
  return undefined;
}

function costLimit(situation: Situation): Ending | undefined {
  const { state, settings, usage } = situation;
  const spent: Partial<Record<CostLimit, number>> = {
    usd: state.cost.usd ?? 0,
    tokens: state.cost.tokens,
    daily_usd: usage?.dailyUsd,
    monthly_usd: usage?.monthlyUsd,
  };
  const usedUp = (limit: CostLimit) => (spent[limit] ?? 0) >= (settings.limits[limit] ?? Number.POSITIVE_INFINITY);
  const limit = COST_LIMITS.find(usedUp) ?? standingRefusal(situation);
  if (!limit) return undefined;

  const value = settings.limits[limit] ?? state.refusal?.value ?? 0;
  const ending = (reason: string, ...flags: string[]): Ending => ({
    outcome: 'max-cost',
    reason,
    next: commandFor(state, flags.length > 0 ? 'resume' : 'run', ...flags),
  });
  const noRoom = 'leaves no room for another model call';
  switch (limit) {
    case 'usd':
      return ending(
        `The ceiling of ${dollars(value)} ${noRoom}.`,
        '--max-usd',
        String(Math.max(value * 2, LEAST_ADVISED_USD)),
      );
    case 'tokens':
      return ending(
        `The ceiling of ${count(value, 'token')} ${noRoom}.`,
        '--max-tokens',
        String(Math.max(value * 2, LEAST_ADVISED_TOKENS)),
      );
    case 'iteration_usd': {
      const origin = settings.limits.iteration_usd
        ? ''
        : ', the quarter of the ceiling that --remote allows an iteration';
      return ending(
        `Not one model call fits in ${dollars(value)}${origin}; raise limits.iteration_usd in ${CONFIG_FILE}.`,
      );
    }
    case 'daily_usd':
      return ending(`Today's ceiling of ${dollars(value)} ${noRoom}; it reopens at midnight UTC.`);
    case 'monthly_usd':
      return ending(`This month's ceiling of ${dollars(value)} ${noRoom}; it reopens on the 1st, UTC.`);
  }
}

/** The meter refused a call, and nothing has happened since that would let it fit. */
function standingRefusal({ state: { refusal }, settings, now }: Situation): CostLimit | undefined {
  if (!refusal) return undefined;
  const current = refusal.limit === 'iteration_usd' ? iterationAllowance(settings) : settings.limits[refusal.limit];
  if (current === undefined || current > refusal.value) return undefined;
  const periodLength = { daily_usd: 'YYYY-MM-DD'.length, monthly_usd: 'YYYY-MM'.length }[refusal.limit as string] ?? 0;
  const periodOf = (time: number) => new Date(time).toISOString().slice(0, periodLength);
  return periodOf(now) === periodOf(refusal.at) ? refusal.limit : undefined;
}

/** A run that lives in a remote always has one, since that is what a vanished machine is charged. */
export function iterationAllowance({ limits, remote }: Situation['settings']): number | undefined {
  return limits.iteration_usd ?? (remote ? limits.usd / 4 : undefined);
}

function timeLimit({ state, settings: { limits }, now }: Situation): Ending | undefined {
  if (workedMs(state, now) < limits.time) return undefined;
  return {
    outcome: 'max-time',
    reason: `The limit of ${prettyMs(limits.time)} of working time was reached.`,
    next: commandFor(state, 'resume', '--max-time', prettyMs(limits.time * 2).replaceAll(' ', '')),
  };
}

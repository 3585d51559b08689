import prettyMs from 'pretty-ms';
import type { DiffStat, Move, RunEvent } from '../core/events.ts';
import type { Cost } from '../core/ports/meter.ts';
import type { Limits } from '../core/settings.ts';
import type { Status } from '../core/status.ts';
import { count, dollars, listOf } from '../core/text.ts';
import type { Tone } from './style.ts';

export const MOVES: Record<Move, string> = {
  'next-item': 'next item',
  continue: 'continue',
  repair: 'repair',
  'change-approach': 'change approach',
  redo: 'redo',
  audit: 'audit',
  'follow-guidance': 'follow guidance',
};

export const CLOSINGS: Record<string, string> = {
  merged: 'merged',
  discarded: 'discarded',
  replaced: 'replaced by a fresh run',
  'nothing-to-merge': 'closed with nothing to merge',
};

export const MARKS: Record<Tone, string> = { good: '✓', bad: '✗', warn: '!', accent: '›', dim: '·' };

export function toneOfOutcome(outcome: Status['outcome']): Tone {
  if (outcome === 'done') return 'good';
  if (outcome === 'running' || outcome === null) return 'accent';
  return outcome === 'agent-failed' || outcome === 'stalled' ? 'bad' : 'warn';
}

export function duration(ms: number): string {
  return ms < 1000 ? '0s' : prettyMs(ms, { secondsDecimalDigits: 0, unitCount: 2 });
}

export function timestamp(at: number): string {
  return new Date(at).toISOString().replace(/\.\d+/, '');
}

/** A tilde marks an estimate or an assumed price. */
export function shortCost({ usd, estimated, assumed }: Cost): string {
  if (usd === null) return 'cost unknown';
  return `${estimated || assumed?.length ? '~' : ''}${dollars(usd)}`;
}

export function fullCost(status: Pick<Status, 'cost' | 'subscription'>): string {
  const { cost } = status;
  return [cost.usd === null ? 'unknown' : shortCost(cost), ...costRemarks(status)].join(' · ');
}

export function costRemarks({ cost, subscription }: Pick<Status, 'cost' | 'subscription'>): string[] {
  return [
    cost.usd === null && 'nothing measured it',
    cost.usd !== null && subscription && 'API-equivalent',
    cost.tokens > 0 && tokens(cost.tokens),
    cost.estimated && 'partly estimated',
    cost.assumed?.length && `assumed price for ${listOf(cost.assumed)}`,
  ].filter((remark) => typeof remark === 'string');
}

function tokens(amount: number): string {
  if (amount >= 999_500) return `${(amount / 1e6).toFixed(1)}M tokens`;
  return amount >= 10_000 ? `${Math.round(amount / 1e3)}k tokens` : count(amount, 'token');
}

export function lineChanges({ files, insertions, deletions }: DiffStat): string {
  if (files === 0) return 'no change';
  return insertions + deletions === 0 ? count(files, 'file') : `+${insertions} −${deletions}`;
}

/** `until` is meant to fail until the very end, so it is no alarm. */
export function checksVerdict(judged: RunEvent<'judged'> | undefined): { text: string; tone: Tone } {
  if (!judged || (judged.setAside && judged.results.length === 0)) return { text: 'unchecked', tone: 'warn' };
  const { results } = judged;
  const failing = results.filter((result) => !result.passed);
  if (results.length === 0) return { text: 'no checks', tone: 'dim' };
  if (failing.length === 0) return { text: 'checks pass', tone: 'good' };
  if (failing.every((result) => result.kind === 'until')) return { text: 'goal unmet', tone: 'dim' };
  const passing = results.length - failing.length;
  if (passing > 0) return { text: `${passing} of ${results.length} pass`, tone: 'warn' };
  return { text: 'checks fail', tone: 'bad' };
}

export function limitsText(limits: Limits): string {
  return [
    count(limits.iterations, 'iteration'),
    dollars(limits.usd),
    limits.tokens !== undefined && tokens(limits.tokens),
    prettyMs(limits.time),
    limits.iteration_usd !== undefined && `${dollars(limits.iteration_usd)} an iteration`,
    limits.daily_iterations !== undefined && `${count(limits.daily_iterations, 'iteration')} a day`,
    limits.daily_usd !== undefined && `${dollars(limits.daily_usd)} a day`,
    limits.monthly_usd !== undefined && `${dollars(limits.monthly_usd)} a month`,
  ]
    .filter(Boolean)
    .join(' · ');
}

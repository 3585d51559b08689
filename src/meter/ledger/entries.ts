import { UsageError } from '../../core/errors.ts';
import type { Cost } from '../../core/ports/meter.ts';
import { isCount, isObject, type JsonObject, objectOf, parseJson } from '../json.ts';

const VERSION = 1;
const LAST_DATE = Date.UTC(10_000, 0);

interface Common {
  /** The moment whose day and month the entry counts in. A settlement repeats its reservation's. */
  at: number;
  run: string;
  iteration: number;
}

export type Reservation = Common & { type: 'reserve'; id: string; pid: number; cost: Cost };

export type Entry =
  | Reservation
  | (Common & { type: 'settle' | 'charge'; id: string; cost: Cost })
  | (Common & { type: 'iteration' | 'give-back' });

/** The leading newline parts it from whatever a torn write left behind. */
export function formatEntry(entry: Entry): string {
  return `\n${JSON.stringify({ v: VERSION, ...entry })}\n`;
}

/** Undefined for a torn or damaged line. */
export function parseEntry(line: string, path: string): Entry | undefined {
  const entry = objectOf(parseJson(line));
  if (isCount(entry.v) && entry.v > VERSION) {
    throw new UsageError(
      `The ledger ${path} has format version ${entry.v}, and this loopctl reads version ${VERSION}.`,
      'Upgrade loopctl.',
    );
  }
  return entry.v === VERSION && isWellFormed(entry) ? (entry as unknown as Entry) : undefined;
}

export function dayOf(at: number): string {
  return new Date(at).toISOString().slice(0, 10);
}

export function monthOf(at: number): string {
  return dayOf(at).slice(0, 7);
}

function isWellFormed({ type, at, run, iteration, id, pid, cost }: JsonObject): boolean {
  if (!isAmount(at) || at >= LAST_DATE || typeof run !== 'string' || !isCount(iteration)) return false;
  if (type === 'iteration' || type === 'give-back') return true;
  if (typeof id !== 'string' || !isCost(cost)) return false;
  return type === 'settle' || type === 'charge' || (type === 'reserve' && isCount(pid));
}

function isCost(cost: unknown): boolean {
  if (!isObject(cost) || !Array.isArray(cost.assumed ?? [])) return false;
  return (cost.usd === null || isAmount(cost.usd)) && isAmount(cost.tokens) && isAmount(cost.calls);
}

function isAmount(value: unknown): value is number {
  return Number.isFinite(value) && Number(value) >= 0;
}

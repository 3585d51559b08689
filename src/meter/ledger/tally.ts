import { addCosts, NO_COST, UNKNOWN_COST } from '../../core/cost.ts';
import type { Cost } from '../../core/ports/meter.ts';
import { dayOf, type Entry, type Reservation } from './entries.ts';

/** A fold over entries, in which each reservation and each charge counts once. */
export class Tally {
  readonly open = new Map<string, Reservation>();
  readonly #settledByDay = new Map<string, Cost>();
  readonly #charges = new Set<string>();
  /** The day of each counted iteration, in the order of admission. */
  readonly #iterations = new Map<string, string>();

  add(entry: Entry): void {
    switch (entry.type) {
      case 'reserve':
        this.open.set(entry.id, entry);
        break;
      case 'settle':
        if (this.open.delete(entry.id)) this.#spend(entry.at, entry.cost);
        break;
      case 'charge': {
        const key = `${entry.run}\n${entry.id}`;
        if (!this.#charges.has(key)) this.#spend(entry.at, entry.cost);
        this.#charges.add(key);
        break;
      }
      default:
        this.#iterations.delete(iterationKey(entry));
        if (entry.type === 'iteration') this.#iterations.set(iterationKey(entry), dayOf(entry.at));
    }
  }

  /** On one day, or else on all. */
  settled(day?: string): Cost {
    if (day) return this.#settledByDay.get(day) ?? NO_COST;
    const days = [...this.#settledByDay.values()];
    return days.length > 0 ? days.reduce(addCosts) : NO_COST;
  }

  /** How many were counted that day, or how many of those came before the one given. */
  iterations(day: string, before?: { run: string; iteration: number }): number {
    const last = before && iterationKey(before);
    let count = 0;
    for (const [key, itsDay] of this.#iterations) {
      if (itsDay !== day) continue;
      if (key === last) break;
      count++;
    }
    return count;
  }

  #spend(at: number, cost: Cost): void {
    const day = dayOf(at);
    this.#settledByDay.set(day, addCosts(this.#settledByDay.get(day) ?? UNKNOWN_COST, cost));
  }
}

function iterationKey({ run, iteration }: { run: string; iteration: number }): string {
  return `${run}\n${iteration}`;
}

import { NO_COST } from '../core/cost.ts';
import type { CostLimit } from '../core/ports/meter.ts';
import type { Limits } from '../core/settings.ts';
import type { Amount, KnownCost } from './cost.ts';
import type { Reservation } from './ledger/entries.ts';
import type { MeterLedger } from './ledger.ts';
import { type Grant, plan, type Quote, type Room } from './plan.ts';

/** Other processes settle without telling this one. */
const POLL_MS = 100;
const ROUNDING_USD = 1e-9;

/** One session's part of the budget. */
export interface Account {
  iteration: number;
  allowanceUsd?: number;
  spentUsd: number;
}

export interface Hold extends Grant {
  account: Account;
  cost: KnownCost;
  reservation: Reservation;
}

export interface Claim {
  account: Account;
  quote: Quote;
  costWith(output: number): KnownCost;
  /** Ends the wait, by throwing. */
  signal: AbortSignal;
  onWait(): void;
}

/** Holds all sessions of this process, together, to every cost limit. */
export class Budget {
  readonly #ledger: MeterLedger;
  readonly #limits: Limits;
  readonly #spent: Amount;
  readonly #holds = new Set<Hold>();
  readonly #waiting = new Set<() => void>();
  /** Once the ledger has failed, nothing more is reserved. */
  failure?: Error;

  constructor(ledger: MeterLedger, limits: Limits, spent: Amount) {
    this.#ledger = ledger;
    this.#limits = limits;
    this.#spent = { ...spent };
  }

  /** A reservation that fits and is on disk, or the limit under which none ever can. */
  async reserve({ account, quote, costWith, signal, onWait }: Claim): Promise<Hold | CostLimit> {
    for (;;) {
      signal.throwIfAborted();
      try {
        if (this.failure) throw this.failure;
        const next = plan(quote, this.#rooms(account));
        if (next.action === 'refuse') return next.limit;
        const hold = next.action === 'go' && (await this.#hold(account, next, costWith(next.output)));
        if (hold) return hold;
      } catch (error) {
        this.failure = error as Error;
        throw error;
      }
      onWait();
      await this.#nextChange();
    }
  }

  settle(hold: Hold, cost: KnownCost): void {
    this.#holds.delete(hold);
    this.#spent.usd += cost.usd;
    this.#spent.tokens += cost.tokens;
    hold.account.spentUsd += cost.usd;
    try {
      this.#ledger.settle(hold.reservation, cost);
    } catch (error) {
      this.failure = error as Error;
    }
    for (const wake of this.#waiting) wake();
  }

  async #hold(account: Account, { output, lastOf }: Grant, cost: KnownCost): Promise<Hold | undefined> {
    const reservation = this.#ledger.reserve(account.iteration, cost);
    // Another process may have reserved the same room since the plan was made. The later of the two sees both.
    if (this.#sharedRooms().some(({ left, held }) => held > left + ROUNDING_USD)) {
      this.#ledger.settle(reservation, NO_COST);
      return undefined;
    }
    const hold = { account, output, lastOf, cost, reservation };
    this.#holds.add(hold);
    await this.#ledger.sync(reservation).catch((error) => {
      this.settle(hold, NO_COST);
      throw error;
    });
    return hold;
  }

  /** The limit that is hardest to get past comes first, as that is the one to report. */
  #rooms(account: Account): Room[] {
    const { usd, tokens, iteration_usd } = this.#limits;
    const all = [...this.#holds];
    const own = all.filter((hold) => hold.account === account);
    const held = (holds: Hold[], unit: keyof Amount) => holds.reduce((sum, { cost }) => sum + cost[unit], 0);
    const allowance = Math.min(account.allowanceUsd ?? Infinity, iteration_usd ?? Infinity);
    return [
      { limit: 'usd', unit: 'usd', left: usd - this.#spent.usd, held: held(all, 'usd') },
      { limit: 'tokens', unit: 'tokens', left: (tokens ?? Infinity) - this.#spent.tokens, held: held(all, 'tokens') },
      ...this.#sharedRooms(),
      { limit: 'iteration_usd', unit: 'usd', left: allowance - account.spentUsd, held: held(own, 'usd') },
    ];
  }

  #sharedRooms(): Room[] {
    const { daily_usd = Infinity, monthly_usd = Infinity } = this.#limits;
    if (daily_usd === Infinity && monthly_usd === Infinity) return [];
    const { day, month } = this.#ledger.periods();
    return [
      { limit: 'monthly_usd', unit: 'usd', left: monthly_usd - month.spent, held: month.held },
      { limit: 'daily_usd', unit: 'usd', left: daily_usd - day.spent, held: day.held },
    ];
  }

  #nextChange(): Promise<void> {
    return new Promise((resolve) => {
      const wake = () => {
        clearTimeout(timer);
        this.#waiting.delete(wake);
        resolve();
      };
      // Uneven, so that two processes that collided do not collide again.
      const timer = setTimeout(wake, POLL_MS * (0.5 + Math.random()));
      this.#waiting.add(wake);
    });
  }
}

import { addCosts } from '../core/cost.ts';
import { codeOf } from '../core/errors.ts';
import type { Clock } from '../core/ports/clock.ts';
import type { Cost, Ledger, LedgerMark } from '../core/ports/meter.ts';
import { dayOf, monthOf, type Reservation } from './ledger/entries.ts';
import { LedgerFiles } from './ledger/files.ts';
import { Tally } from './ledger/tally.ts';

/** A process id can be reused, so a live one does not prove for ever that a reservation will settle. */
const LONGEST_CALL_MS = 15 * 60_000;

export interface PeriodSpend {
  /** Settled, or left open by a process that will never settle it. */
  spent: number;
  /** Reserved for calls in flight. */
  held: number;
}

export interface MeterLedger extends Ledger {
  reserve(iteration: number, cost: Cost): Reservation;
  sync(reservation: Reservation): Promise<void>;
  settle(reservation: Reservation, cost: Cost): void;
  /** Dollars of all runs, in the current UTC day and month. */
  periods(): { day: PeriodSpend; month: PeriodSpend };
}

export function openLedger({ directory, run, clock }: { directory: string; run: string; clock: Clock }): MeterLedger {
  const files = new LedgerFiles(directory);
  let current = { month: '', offset: 0, tally: new Tally() };

  function tallyOfMonth(at: number): Tally {
    const month = monthOf(at);
    if (month !== current.month) current = { month, offset: 0, tally: new Tally() };
    current.offset = files.read(month, current.offset, (entry) => current.tally.add(entry));
    return current.tally;
  }

  function settle({ at, iteration, id }: Reservation, cost: Cost): void {
    files.append({ type: 'settle', at, run, iteration, id, cost });
  }

  function giveBackIteration(iteration: number): void {
    files.append({ type: 'give-back', at: clock.now(), run, iteration });
  }

  return {
    settle,
    giveBackIteration,

    admitIteration(iteration, dailyLimit) {
      const at = clock.now();
      const fits = () =>
        dailyLimit === undefined || tallyOfMonth(at).iterations(dayOf(at), { run, iteration }) < dailyLimit;
      if (!fits()) return undefined;
      const mark = `${monthOf(at)}:${files.size(monthOf(at))}`;
      files.append({ type: 'iteration', at, run, iteration });
      // Another process may have taken the last place since the first look.
      if (fits()) return mark;
      giveBackIteration(iteration);
      return undefined;
    },

    costSince: (iteration, mark) => costInFull(tallyOfAttempt(files, run, iteration, mark)),

    recover(iteration, mark) {
      const attempt = tallyOfAttempt(files, run, iteration, mark);
      for (const reservation of attempt.open.values()) settle(reservation, reservation.cost);
      return costInFull(attempt);
    },

    charge: ({ id, iteration, cost, at }) => files.append({ type: 'charge', at, run, iteration, id, cost }),

    usage() {
      const now = clock.now();
      const tally = tallyOfMonth(now);
      return {
        dailyIterations: tally.iterations(dayOf(now)),
        dailyUsd: tally.settled(dayOf(now)).usd ?? 0,
        monthlyUsd: tally.settled().usd ?? 0,
      };
    },

    reserve(iteration, cost) {
      const id = crypto.randomUUID();
      const reservation: Reservation = { type: 'reserve', at: clock.now(), run, iteration, id, pid: process.pid, cost };
      files.append(reservation);
      return reservation;
    },

    sync: ({ at }) => files.sync(monthOf(at)),

    periods() {
      const now = clock.now();
      const tally = tallyOfMonth(now);
      return { day: spendOf(tally, now, dayOf(now)), month: spendOf(tally, now) };
    },
  };
}

/** From the admission at the mark to the next one of the same number. */
function tallyOfAttempt(files: LedgerFiles, run: string, iteration: number, mark: LedgerMark): Tally {
  const [firstMonth = '', offset] = mark.split(':');
  const tally = new Tally();
  let admissions = 0;
  for (const month of files.months().filter((name) => name >= firstMonth)) {
    files.read(month, month === firstMonth ? Number(offset) : 0, (entry) => {
      if (entry.run !== run || entry.iteration !== iteration) return;
      if (entry.type === 'iteration') admissions++;
      else if (admissions <= 1 || entry.type === 'settle') tally.add(entry);
    });
  }
  return tally;
}

function costInFull(tally: Tally): Cost {
  return [...tally.open.values()].reduce((total, { cost }) => addCosts(total, cost), tally.settled());
}

function spendOf(tally: Tally, now: number, day?: string): PeriodSpend {
  const spend = { spent: tally.settled(day).usd ?? 0, held: 0 };
  for (const { at, pid, cost } of tally.open.values()) {
    if (day && dayOf(at) !== day) continue;
    const inFlight = now - at < LONGEST_CALL_MS && isAlive(pid);
    spend[inFlight ? 'held' : 'spent'] += cost.usd ?? 0;
  }
  return spend;
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}

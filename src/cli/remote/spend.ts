import type { RunEvent } from '../../core/events.ts';
import { ELSEWHERE, vanishedCost } from '../../core/shared-run.ts';
import { iterationsInFlight } from '../../core/state.ts';
import { FileJournal } from '../../journal/journal.ts';
import { readJournal } from '../../journal/read.ts';
import { openLedger } from '../../meter/ledger.ts';
import { systemClock } from '../../system/clock.ts';
import type { Project } from '../project.ts';

/** Enters other machines' iterations in this clone's ledger, so that daily and monthly limits count them. */
export function countSpend({ catalogue }: Project, runId: string, events: RunEvent[]): void {
  for (const event of events) {
    const ledger = openLedger({ directory: catalogue.ledgerDirectory, run: runId, clock: stoppedAt(event.at) });
    if (event.type === 'iteration-started') ledger.admitIteration(event.iteration);
    if (event.type === 'judged' && event.givenBack) ledger.giveBackIteration(event.iteration);
    if (event.type === 'agent-finished') {
      const { iteration, cost, at } = event;
      ledger.charge({ id: `${ELSEWHERE}-${iteration}-${at}`, iteration, cost, at });
    }
  }
}

/** Under the lease: ends the iterations that another machine started and never reported, at their whole allowance. */
export function chargeVanished(project: Project, runDirectory: string, lastHeartbeat: number): void {
  const lastAlive = Math.max(lastHeartbeat, readJournal(runDirectory)?.state.lastEventAt ?? 0);
  const journal = FileJournal.open(runDirectory, stoppedAt(lastAlive));
  if (!journal) return;
  journal.onEvent((event, { run }) => countSpend(project, run.id, [event]));
  for (const { number, started, finished } of iterationsInFlight(journal.state)) {
    if (finished || started.mark !== ELSEWHERE) continue;
    journal.record({
      type: 'agent-finished',
      iteration: number,
      ending: { kind: 'cut', reason: 'crash', detail: 'its machine vanished, with whatever it had not pushed' },
      cost: vanishedCost(started),
      statements: { done: false, summary: '' },
      failedTools: { count: 0 },
      refusedHosts: [],
    });
  }
  journal.close();
}

function stoppedAt(time: number) {
  return { ...systemClock, now: () => time };
}

import { randomUUID } from 'node:crypto';
import { UsageError } from '../core/errors.ts';
import type { EventPayloads } from '../core/events.ts';
import type { Journal } from '../core/ports/journal.ts';
import { commandFor } from '../core/situation.ts';
import type { PendingRequest, RunState } from '../core/state.ts';
import { commandLine, oneLine } from '../core/text.ts';

type Settlement = Pick<EventPayloads['approval-settled'], 'verdict' | 'code'>;

export function pendingRequest(state: RunState): PendingRequest {
  if (state.request && !state.closed) return state.request;
  throw new UsageError('No request is waiting.', `See where the run stands: ${commandFor(state, 'status')}`);
}

/** Ends the request. `result` finishes a sentence for the next iteration. */
export function settle(journal: Journal, settlement: Settlement, result: string): void {
  const { iteration, argv } = pendingRequest(journal.state);
  const text = `The request to run \`${oneLine(commandLine(...argv), 500)}\` ${result}`;
  const notice = { id: randomUUID(), kind: 'approval' as const, text };
  journal.record({ type: 'approval-settled', iteration, ...settlement, notice });
}

/** A command that may have started before a crash is reported, and never run again. Says whether there was one. */
export function settleIfStarted(journal: Journal): boolean {
  if (!journal.state.request?.started) return false;
  settle(
    journal,
    { verdict: 'unknown' },
    'was approved, but loopctl died before it learnt the result. It may have run.',
  );
  return true;
}

import { join } from 'node:path';
import { EnvironmentError, messageOf, UsageError } from '../core/errors.ts';
import { JOURNAL_VERSION, type RunEvent } from '../core/events.ts';
import { fold } from '../core/fold.ts';
import type { RunState } from '../core/state.ts';
import { readIfPresent } from '../system/durable-file.ts';
import { withoutChecksum } from './checksum.ts';

export interface Replay {
  events: RunEvent[];
  state: RunState;
  /** The length of the whole lines; anything after them is a torn write. */
  intactBytes: number;
}

export function journalPath(runDirectory: string): string {
  return join(runDirectory, 'journal.jsonl');
}

/** Undefined if the folder holds no run. Safe while another process is writing. */
export function readJournal(runDirectory: string): Replay | undefined {
  const path = journalPath(runDirectory);
  const bytes = readIfPresent(path);
  const intactBytes = (bytes?.lastIndexOf('\n') ?? -1) + 1;
  if (!bytes || intactBytes === 0) return undefined;

  const lines = bytes.toString('utf8', 0, intactBytes - 1).split('\n');
  const events = lines.map((line, index) => parseEvent(line, path, index + 1));
  try {
    return { events, state: fold(events), intactBytes };
  } catch (error) {
    throw damaged(path, `its events do not fit together (${messageOf(error)})`);
  }
}

function parseEvent(line: string, path: string, lineNumber: number): RunEvent {
  const verified = withoutChecksum(line);
  let event: RunEvent | null;
  try {
    event = JSON.parse(verified ?? line);
  } catch {
    throw damaged(path, `line ${lineNumber} is not JSON`);
  }
  if (event?.type === 'run-started' && event.version > JOURNAL_VERSION) {
    throw new UsageError(
      `${path} is in journal format ${event.version}, and this loopctl reads up to format ${JOURNAL_VERSION}.`,
      'Upgrade loopctl.',
    );
  }
  if (!verified) throw damaged(path, `line ${lineNumber} does not match its checksum`);
  if (typeof event?.type !== 'string' || typeof event.at !== 'number') {
    throw damaged(path, `line ${lineNumber} is no event`);
  }
  return event;
}

function damaged(path: string, how: string): EnvironmentError {
  return new EnvironmentError(
    `The journal ${path} is damaged: ${how}.`,
    'The work is safe on its branch. Mend that file, or move it away and start again with --fresh.',
  );
}

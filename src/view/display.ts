import type { RunEvent } from '../core/events.ts';
import type { Activity } from '../core/ports/journal.ts';
import type { RunState } from '../core/state.ts';
import type { Status } from '../core/status.ts';
import { printable } from '../core/text.ts';
import { endingRows } from './ending.ts';
import { lastQuestion } from './iteration.ts';
import { narrate, narrateStart } from './narrate.ts';
import { plainText, type Row } from './rows.ts';
import { stamped } from './stamped.ts';
import { isRichTerminal, PLAIN } from './style.ts';

export interface Display {
  /** `state` has the event folded in. */
  event(event: RunEvent, state: RunState): void;
  activity(activity: Activity): void;
  /** A lasting line. */
  note(text: string): void;
  /** `repeated` is an ending that an earlier process came to, and showed. The terminal is free afterwards. */
  ending(status: Status, options: { repeated: boolean }): void;
  close(): void;
}

/** What a person sees of a run, on stderr. */
export async function createDisplay({ quiet }: { quiet?: boolean }): Promise<Display> {
  // A closed terminal or pipe must not end the run halfway through a checkpoint.
  process.stderr.on('error', () => {});
  if (quiet) return quietDisplay();
  if (!isRichTerminal(process.stderr)) return plainDisplay();
  const { liveDisplay } = await import('./live/live.ts');
  return liveDisplay(process.stderr);
}

function plainDisplay(): Display {
  const print = (at: number, rows: Row[]) => {
    if (rows.length > 0) process.stderr.write(stamped(at, rows));
  };
  return {
    event: (event, state) => print(event.at, [...narrate(event, state, PLAIN), ...narrateStart(event, state, PLAIN)]),
    activity() {},
    note: (text) => print(Date.now(), [{ text: printable(text) }]),
    ending: (status) => print(Date.now(), endingRows(status, PLAIN)),
    close() {},
  };
}

function quietDisplay(): Display {
  let latest: RunState | undefined;
  return {
    event(_event, state) {
      latest = state;
    },
    activity() {},
    note() {},
    ending(status, { repeated }) {
      if (repeated || status.outcome === 'done') return;
      const rows = [{ text: printable(status.task) }, ...endingRows(status, PLAIN, lastQuestion(latest))];
      process.stderr.write(`${plainText(rows)}\n`);
    },
    close() {},
  };
}

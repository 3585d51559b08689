import type { RunEvent } from '../core/events.ts';
import type { Activity } from '../core/ports/journal.ts';
import type { RunState } from '../core/state.ts';
import type { Status } from '../core/status.ts';
import { printable } from '../core/text.ts';
import { endingRows } from './ending.ts';
import { lastQuestion } from './iteration.ts';
import { narrate, narrateStart } from './narrate.ts';
import { plainPrinter } from './printer.ts';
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
  const { print } = plainPrinter(process.stderr);
  return {
    event: (event, state) => print([...narrate(event, state, PLAIN), ...narrateStart(event, state, PLAIN)], event.at),
    activity() {},
    note: (text) => print([{ text: printable(text) }], Date.now()),
    ending: (status) => print(endingRows(status, PLAIN), Date.now()),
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
      plainPrinter(process.stderr).print(rows);
    },
    close() {},
  };
}

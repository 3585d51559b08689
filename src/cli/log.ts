import { setTimeout } from 'node:timers/promises';
import { UsageError } from '../core/errors.ts';
import type { RunEvent } from '../core/events.ts';
import type { RunState } from '../core/state.ts';
import { count, quoted } from '../core/text.ts';
import { type Replay, readJournal } from '../journal/read.ts';
import { historyTeller } from '../view/history.ts';
import { createPrinter } from '../view/printer.ts';
import { transcriptRows } from '../view/transcript.ts';
import { findRun, type RemoteOption, refreshRuns } from './find-run.ts';
import { readIterationRecord } from './iteration-record.ts';
import { openProject } from './project.ts';
import { isRunHeld, RemoteLink } from './remote/link.ts';
import { readState } from './run-status.ts';

interface LogOptions {
  follow?: boolean;
  iteration?: string | number;
  json?: boolean;
}

/** The run as it is now. Nothing more will be added once `isOver`. */
type Look = Replay & { isOver: boolean };

const FOLLOW_MS = 400;
const FOLLOW_REMOTE_MS = 5_000;

export async function log(
  task: string | undefined,
  { follow, iteration, json, remote }: LogOptions & RemoteOption,
): Promise<number> {
  const project = await openProject();
  const run = await findRun(project, task, remote);
  const state = readState(run);
  const number = iteration === undefined ? undefined : iterationNumber(String(iteration), state);
  const { print, style } = await createPrinter(process.stdout);

  async function awaitNews() {
    const { isHeldElsewhere } = new RemoteLink(run.directory);
    await setTimeout(isHeldElsewhere ? FOLLOW_REMOTE_MS : FOLLOW_MS);
    if (isHeldElsewhere) await refreshRuns(project, task);
  }

  async function show<Entry>(entriesOf: (look: Look) => Entry[] | Promise<Entry[]>, write: (entry: Entry) => void) {
    for (let shown = 0; ; await awaitNews()) {
      // The lock is tried first, so that the last read has all that its holder wrote.
      const isRunning = follow && (await isRunHeld(project.catalogue.directoryOf(run.name)));
      const replay = readJournal(run.directory);
      if (replay?.state.run.id !== state.run.id) return;
      const isOver = !isRunning || (number !== undefined && !replay.state.inFlight.has(number));
      const entries = await entriesOf({ ...replay, isOver });
      for (const entry of entries.slice(shown)) write(entry);
      shown = entries.length;
      if (isOver) return;
    }
  }

  if (json) {
    await show(
      ({ events }) => events.filter((event) => number === undefined || isOfIteration(event, number)),
      (event) => console.log(JSON.stringify(event)),
    );
  } else if (number === undefined) {
    const tell = historyTeller(style);
    await show(
      ({ events }) => events,
      (event) => print(tell(event), event.at),
    );
  } else {
    await show(
      async (look) => {
        const record = await readIterationRecord(run.directory, look.state.iterations.get(number), look.isOver);
        return record ? transcriptRows(record, look.state, style, look.isOver) : [];
      },
      (row) => print([row]),
    );
  }
  return 0;
}

function iterationNumber(typed: string, { iterations }: RunState): number {
  if (iterations.has(Number(typed))) return Number(typed);
  throw new UsageError(
    `The run has no iteration ${quoted(typed)}.`,
    `It has had ${count(iterations.size, 'iteration')}; \`loopctl log\` lists them.`,
  );
}

function isOfIteration(event: RunEvent, number: number): boolean {
  return 'iteration' in event && event.iteration === number;
}

import { UsageError } from '../core/errors.ts';
import { EXIT_CODES } from '../core/outcome.ts';
import { commandLine, printable } from '../core/text.ts';
import { FileJournal } from '../journal/journal.ts';
import { lockRun } from '../journal/run-lock.ts';
import { systemClock } from '../system/clock.ts';
import { saveLeftLogins } from './left-logins.ts';
import type { Project, RunLocation } from './project.ts';

/** Acts on an open run under its lock. Returns the exit code, which is `busy` if another process holds it. */
export async function holdRun(
  project: Project,
  run: RunLocation,
  act: (journal: FileJournal) => Promise<void>,
): Promise<number> {
  const lock = await lockRun(project.catalogue.directoryOf(run.name));
  if (!lock) {
    const stop = commandLine('loopctl', 'stop', project.catalogue.taskOf(run.name) ?? run.name);
    console.error(printable(`Another process holds this run. Wait for it to end, or: ${stop}`));
    return EXIT_CODES.busy;
  }
  try {
    const journal = FileJournal.open(openRunDirectory(project, run), systemClock);
    if (!journal) throw new UsageError(`The run ${run.name} has not started.`, 'Start it with `loopctl run`.');
    await saveLeftLogins(project, journal.state, process.env);
    await act(journal);
    return 0;
  } finally {
    lock.release();
  }
}

export function openRunDirectory({ catalogue }: Project, { name }: RunLocation): string {
  if (catalogue.hasOpenRun(name)) return catalogue.directoryOf(name);
  const task = catalogue.taskOf(name) ?? name;
  throw new UsageError(`The run of ${task} is closed.`, `Start a new one: ${commandLine('loopctl', 'run', task)}`);
}

export function say(...lines: string[]): void {
  for (const line of lines) console.error(printable(line));
}

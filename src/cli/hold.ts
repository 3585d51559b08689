import { BusyError, UsageError } from '../core/errors.ts';
import { EXIT_CODES } from '../core/outcome.ts';
import type { Lease } from '../core/ports/lease.ts';
import { commandLine, printable } from '../core/text.ts';
import { FileJournal } from '../journal/journal.ts';
import { lockRun } from '../journal/run-lock.ts';
import { systemClock } from '../system/clock.ts';
import { saveLeftLogins } from './left-logins.ts';
import type { Project, RunLocation } from './project.ts';
import { RemoteLink } from './remote/link.ts';

/** Acts on an open run under its lock. Returns the exit code, which is `busy` if another process holds it. */
export async function holdRun(
  project: Project,
  run: RunLocation,
  act: (journal: FileJournal, lease?: Lease) => Promise<void>,
): Promise<number> {
  const directory = project.catalogue.directoryOf(run.name);
  const task = project.catalogue.taskOf(run.name) ?? run.name;
  const busy = (reason: string) => {
    say(`${reason} Wait for it to end, or: ${commandLine('loopctl', 'stop', task)}`);
    return EXIT_CODES.busy;
  };
  const actOnJournal = async (lease?: Lease) => {
    const journal = FileJournal.open(openRunDirectory(project, run), systemClock);
    if (!journal) throw new UsageError(`The run ${run.name} has not started.`, 'Start it with `loopctl run`.');
    await saveLeftLogins(project, journal.state, process.env);
    await act(journal, lease);
  };

  const lock = await lockRun(directory);
  if (!lock) return busy('Another process holds this run.');
  try {
    const { remote } = new RemoteLink(directory);
    if (remote) await (await import('./remote/lease.ts')).withLease(project, { remote, task }, actOnJournal);
    else await actOnJournal();
    return 0;
  } catch (error) {
    if (error instanceof BusyError) return busy(error.message);
    throw error;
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

import { resolveSettings } from '../../config/settings.ts';
import { NO_COST } from '../../core/cost.ts';
import { EnvironmentError, messageOf, UsageError } from '../../core/errors.ts';
import type { Settings } from '../../core/settings.ts';
import type { Status } from '../../core/status.ts';
import { commandLine, printable } from '../../core/text.ts';
import { branchNameOf } from '../../git/branch.ts';
import { readJournal } from '../../journal/read.ts';
import type { Ended, RunRequest } from './attempt.ts';
import { UserFiles } from './user-files.ts';

export async function notifyOfEnding(request: RunRequest, { status, repeated, settings }: Ended): Promise<void> {
  if (settings && !repeated) await send(request, settings.notify, status);
}

/** Away from a terminal, nobody would otherwise learn that the run could not start or go on. */
export async function notifyOfFailure(request: RunRequest, error: unknown): Promise<void> {
  if (process.stderr.isTTY) return;
  const { project, task, options } = request;
  const fix = error instanceof UsageError || error instanceof EnvironmentError ? ` ${error.fix}` : '';
  try {
    const recorded = readJournal(project.catalogue.directoryOf(project.catalogue.nameOf(task)))?.state.run.base;
    const base = recorded ?? options.base ?? (await project.repository.currentBranch()) ?? 'HEAD';
    const config = await new UserFiles(project.repository, base).config();
    const status = { ...blankStatus(request, base), reason: printable(`${messageOf(error)}${fix}`) };
    await send(request, resolveSettings({ config, flags: {} }).notify, status);
  } catch {
    // The config may be what is broken, and the first error is the one to show.
  }
}

/** For a run of which nothing is known. */
export function blankStatus({ project, task }: RunRequest, base: string): Status {
  return {
    task,
    branch: branchNameOf(project.catalogue.nameOf(task)),
    base,
    outcome: null,
    reason: '',
    next: commandLine('loopctl', 'run', task),
    iterations: 0,
    items: { done: 0, total: 0 },
    cost: NO_COST,
    workedSeconds: 0,
    proved: [],
    claimed: [],
    refusedHosts: [],
  };
}

async function send({ project }: RunRequest, targets: Settings['notify'], status: Status): Promise<void> {
  if (!targets.command && !targets.url) return;
  const { notify } = await import('../notify.ts');
  for (const failure of await notify(targets, status, { cwd: project.repository.root })) console.error(failure);
}

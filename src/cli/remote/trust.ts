import type { Flags } from '../../config/flags.ts';
import { UsageError } from '../../core/errors.ts';
import type { RunEvent } from '../../core/events.ts';
import type { SharedRun } from '../../core/shared-run.ts';
import { taskFilesOf } from '../../core/state.ts';
import { commandLine, listOf, oneLine } from '../../core/text.ts';
import { branchNameOf } from '../../git/branch.ts';
import { hasLanded } from '../../git/landed.ts';
import { readJournal } from '../../journal/read.ts';
import { userCopyPath } from '../../journal/records.ts';
import type { Project } from '../project.ts';
import type { RunRequest } from '../run/attempt.ts';
import { filesOutside } from '../run/named-files.ts';
import type { Plan } from '../run/plan.ts';
import { UserFiles } from '../run/user-files.ts';

// Whoever can push to a remote can write a run there. It must not get more of this machine than an agent would.

/** A run's start says which of this clone's files are read, trusted and pushed. */
export async function refuseUnsafeStart({ repository }: Project, shared: SharedRun, run: RunEvent<'run-started'>) {
  if (run.base.toLowerCase().startsWith(branchNameOf(''))) {
    throw new UsageError(
      `The remote's run of ${run.task} has the base ${run.base}, and settings are never taken from a run's branch.`,
      'Continue it on the machine that started it.',
    );
  }
  for (const path of taskFilesOf(run)) {
    const here = new UserFiles(repository, run.base).inCheckout(path);
    if (!here || shared.files[userCopyPath(path)] === here.toString('base64')) continue;
    if (await repository.git.ask(['--literal-pathspecs', 'ls-files', '--', path])) continue;
    throw new UsageError(
      `The remote's run takes ${path} for its task, so it would push your own, which git does not track.`,
      'Move yours away; or, if it is meant for the run, `git add` it.',
    );
  }
}

/** For a run that has been on other machines, before a session of it starts on this one. */
export async function refuseUnsafeSession(request: RunRequest, plan: Plan, isNew: boolean): Promise<void> {
  await (isNew ? refuseToRedoMergedWork(request, plan) : refuseUnsafeCommands(request, plan));
}

/** A command from another machine runs here only in the sandbox, and opens no file outside the repository. */
async function refuseUnsafeCommands({ project, options }: RunRequest, plan: Plan): Promise<void> {
  const events = readJournal(project.catalogue.directoryOf(plan.name))?.events ?? [];
  const sessions = events.filter((event) => event.type === 'session-started');
  const cameFromElsewhere = (command: string) =>
    !commandsIn(options).includes(command) &&
    sessions.find(({ flags }) => commandsIn(flags).includes(command))?.elsewhere;
  const commands = [...commandsIn(plan.flags).filter(cameFromElsewhere), ...(await commandsOfAbsentTask(plan))];

  const isUnsafe = (command: string) =>
    options.sandbox === false || filesOutside([command], project.repository.root).length > 0;
  const unsafe = commands.filter(isUnsafe).map((command) => `\`${oneLine(command, 110)}\``);
  if (unsafe.length === 0) return;
  throw new UsageError(
    `Another machine gave this run ${listOf(unsafe)}, which would reach outside the sandbox here.`,
    'To accept that, give it yourself: with --agent-command, --check or --until, or in the task file in this checkout.',
  );
}

/** Else a machine that has not seen the merge would pay for the same work again. */
async function refuseToRedoMergedWork({ project, task, options }: RunRequest, { name }: Plan): Promise<void> {
  const directory = project.catalogue.latestRunDirectory(name);
  const last = directory === undefined ? undefined : readJournal(directory)?.state;
  if (options.fresh || last?.closed?.how !== 'merged' || last.tip.tree === last.run.start.tree) return;
  if (await hasLanded(project.repository, last)) return;
  const anyway = commandLine('loopctl', 'run', task, '--fresh', '--remote', String(options.remote));
  throw new UsageError(
    `The last run of ${task} was merged, but ${last.run.base} here does not have its work.`,
    `Push ${last.run.base} from where it was merged, and pull it here. Or start anyway: ${anyway}`,
  );
}

function commandsIn({ agentCommand, check, until }: Flags): string[] {
  return [agentCommand, check, until].flat().filter((command) => command !== undefined);
}

/** Where this clone lacks the task, the remote's copy stands in for it. */
async function commandsOfAbsentTask({ files, user, settings, flags }: Plan): Promise<string[]> {
  const [task, items] = await Promise.all([files.read(user.task.path), files.read(user.items.path)]);
  const { checks, until } = settings;
  const inFrontMatter = commandsIn({ check: checks, until }).filter((command) => !commandsIn(flags).includes(command));
  return [...(task ? [] : inFrontMatter), ...(items ? [] : user.items.items.flatMap((item) => item.checks))];
}

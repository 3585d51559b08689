import { createHash } from 'node:crypto';
import { resolve } from 'node:path';
import { type Flags, mergeFlags } from '../../config/flags.ts';
import { resolveSettings } from '../../config/settings.ts';
import { messageOf, UsageError } from '../../core/errors.ts';
import type { RunEvent } from '../../core/events.ts';
import type { Task } from '../../core/ports/tasks.ts';
import { checkTemplate } from '../../core/prompt.ts';
import { CONFIG_FILE, type Settings } from '../../core/settings.ts';
import type { RunState } from '../../core/state.ts';
import { commandLine } from '../../core/text.ts';
import type { Repository } from '../../git/repository.ts';
import { FileRecords } from '../../journal/records.ts';
import type { UserTask } from '../../loop/task-book.ts';
import { readIfPresent } from '../../system/durable-file.ts';
import { readTemplate } from '../../system/package.ts';
import { pathInRepository } from '../project.ts';
import { recordedFlags } from '../run-flags.ts';
import type { RunRequest } from './attempt.ts';
import { UserFiles } from './user-files.ts';
import { planNamedBy, readUserTask } from './user-task.ts';

/** What the user's files and flags ask for. */
export interface Plan {
  name: string;
  base: string;
  flags: Flags;
  settings: Settings;
  user: UserTask;
  /** Set if the items are not in the task file. */
  itemsFile?: string;
  /** A file of items that the task names, though it has its own. */
  unusedPlan?: string;
  template: string;
  files: UserFiles;
  /** The settings with another version of the task. */
  settingsWith(task: Task): Settings;
}

/** Reads and checks everything, and changes nothing. `state` is that of the run to continue. */
export async function planRun({ project, task: path, options }: RunRequest, state?: RunState): Promise<Plan> {
  const name = project.catalogue.nameOf(path);
  const given = { ...recordedFlags(options), items: options.items && pathInRepository(project, options.items) };
  if (state) refuseAnotherStart(state.run, given);
  const flags = mergeFlags(state?.session?.flags ?? {}, given);
  const base = state?.run.base ?? (await chooseBase(project.repository, flags.base));
  const files = new UserFiles(project.repository, base);

  const continued = state && { state, records: new FileRecords(project.catalogue.directoryOf(name)) };
  const user = await readUserTask(path, { files, asked: flags.items, continued });
  const itemsFile = user.items === user.task ? undefined : user.items.path;
  const hasOwnItems = itemsFile === undefined && user.task.items.length > 0 && flags.items === undefined;
  const unusedPlan = hasOwnItems ? await planNamedBy(user.task, files) : undefined;

  const config = await files.config();
  const settingsWith = (version: Task) =>
    resolveSettings({ config, task: version, flags, scheduled: options.scheduled });
  const settings = { ...settingsWith(user.task), remote: options.remote };
  const template = await chooseTemplate(project.repository, settings.prompt, files);
  return { name, base, flags, settings, user, itemsFile, unusedPlan, template, files, settingsWith };
}

/** Changes when the run deserves another try: new checks, another agent, or more that it may do. */
export function inputsOf({ settings, template }: Plan): string {
  const { limits, prices, notify, jobs, remote, ...decisive } = settings;
  const sorted = Object.entries(decisive).sort(([a], [b]) => a.localeCompare(b));
  const inputs = JSON.stringify([sorted, limits.stall, settings.prompt && template]);
  return createHash('sha256').update(inputs).digest('hex').slice(0, 16);
}

function refuseAnotherStart(run: RunEvent<'run-started'>, { base, items }: Flags): void {
  const startOver = `Leave the flag out, or start over: ${commandLine('loopctl', 'run', run.task, '--fresh')}`;
  if (base && base !== run.base) throw new UsageError(`This run's base is ${run.base}, not ${base}.`, startOver);
  if (items && items !== (run.itemsFile ?? run.task)) {
    throw new UsageError(`This run takes its items from ${run.itemsFile ?? run.task}, not ${items}.`, startOver);
  }
}

async function chooseBase(repository: Repository, asked: string | undefined): Promise<string> {
  const current = await repository.currentBranch();
  const base = asked ?? current;
  if (base === undefined) {
    throw new UsageError(
      'HEAD is detached, so there is no branch to start from and merge into.',
      'Name one with --base, or make one here: git switch -c work',
    );
  }
  if (base === current || (await repository.tipOf(base))) return base;
  throw new UsageError(`There is no branch ${base}.`, 'Give --base a local branch; `git branch` lists them.');
}

async function chooseTemplate({ root }: Repository, path: string | undefined, files: UserFiles): Promise<string> {
  if (path === undefined) return readTemplate('prompt.md');
  const bytes = (await files.read(path)) ?? readIfPresent(resolve(root, path));
  if (!bytes) throw new UsageError(`The prompt template ${path} does not exist.`, `Mend \`prompt\` in ${CONFIG_FILE}.`);
  const template = new TextDecoder().decode(bytes);
  try {
    checkTemplate(template);
  } catch (error) {
    throw new UsageError(
      `The prompt template ${path} is broken: ${messageOf(error)}.`,
      'Pair up its {{tags}}, and use only those variables.',
    );
  }
  return template;
}

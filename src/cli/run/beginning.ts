import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';
import { UsageError } from '../../core/errors.ts';
import { JOURNAL_VERSION, type NewEvent } from '../../core/events.ts';
import { commandLine } from '../../core/text.ts';
import { RunBranch } from '../../git/branch.ts';
import { buildStart } from '../../git/start.ts';
import { requireRecentGit } from '../../git/version.ts';
import { FileJournal } from '../../journal/journal.ts';
import { FileRecords } from '../../journal/records.ts';
import { workspaceName } from '../../loop/stations.ts';
import { systemClock } from '../../system/clock.ts';
import { removeTree } from '../../system/hostile-files.ts';
import { closeLandedRuns, closeRun } from '../close.ts';
import type { Project } from '../project.ts';
import type { RunRequest } from './attempt.ts';
import { namedInRepository } from './named-files.ts';
import type { Plan } from './plan.ts';
import type { Held } from './session.ts';

export interface Beginning {
  run: NewEvent<'run-started'>;
  /** Uncommitted files that the run does not have. */
  leftOut: string[];
}

/** What a new run starts from. Nothing refers to it until its journal is made. */
export async function planBeginning(request: RunRequest, plan: Plan): Promise<Beginning> {
  const { project, task } = request;
  const { name, base, user, itemsFile, flags } = plan;
  const branch = new RunBranch(project.repository, name);
  await Promise.all([requireRecentGit(), refuseObstacles(request, plan, branch)]);
  const { leftOut, ...start } = await buildStart(project.repository, {
    base,
    taskFiles: [...new Set([user.task, user.items])].map(({ path, bytes }) => ({ path, bytes })),
    mentioned: namedInRepository(plan, project.repository.root),
    includeUncommitted: flags.includeUncommitted ?? false,
    copy: plan.settings.workspace.copy,
  });
  const identity = { version: JOURNAL_VERSION, id: newRunId(), name, task, itemsFile, branch: branch.name, base };
  return { run: { type: 'run-started', ...identity, ...start }, leftOut };
}

/** Puts aside whatever had the run's name, and makes its journal. */
export async function begin({ project, task }: RunRequest, plan: Plan, run: Beginning['run'], { open, display }: Held) {
  const branch = new RunBranch(project.repository, plan.name);
  if (open) {
    for (const line of await closeRun(project, open, 'replaced')) display.note(line);
  } else if (await branch.retire(`refs/heads/${branch.name}--${run.id}`)) {
    display.note(`The old branch is kept as ${branch.name}--${run.id}.`);
  }
  await closeLandedRuns(project);
  removeFalseStarts(project, run);
  const directory = project.catalogue.directoryOf(plan.name);
  project.catalogue.erase(plan.name);
  project.catalogue.claimName(plan.name, task);
  for (const { path, bytes } of Object.values(plan.user)) new FileRecords(directory).saveUserCopy(path, bytes);
  return FileJournal.create(directory, systemClock, run);
}

/** A process that died before it made its journal left a store, in which no agent has worked. */
function removeFalseStarts(project: Project, run: Beginning['run']): void {
  for (const folder of project.workspacesNamed(run.name)) {
    if (folder !== project.workspacesOf(run) && !fs.existsSync(join(folder, workspaceName(0)))) removeTree(folder);
  }
}

/** Ids sort by time. */
function newRunId(): string {
  const stamp = new Date(systemClock.now()).toISOString().replace(/[-:.Z]/g, '');
  return `${stamp}-${randomBytes(2).toString('hex')}`;
}

async function refuseObstacles({ project, task, options }: RunRequest, plan: Plan, branch: RunBranch): Promise<void> {
  const [existing, blocking] = await Promise.all([branch.tip(), project.repository.tipOf('loop')]);
  if (blocking) {
    throw new UsageError(
      `The branch "loop" keeps git from making ${branch.name}.`,
      'Rename it: git branch -m loop NAME',
    );
  }
  if (existing && !options.fresh && !project.catalogue.hasOpenRun(plan.name)) {
    throw new UsageError(
      `The branch ${branch.name} exists, and belongs to no run of this repository.`,
      `To start anew and keep it under another name: ${commandLine('loopctl', 'run', task, '--fresh')}`,
    );
  }
  if (plan.flags.includeUncommitted && !(await plan.files.isOnBase())) {
    throw new UsageError(
      `Your uncommitted work is not on ${plan.base}, so it cannot be included.`,
      `Switch to ${plan.base}, or leave out --include-uncommitted.`,
    );
  }
}

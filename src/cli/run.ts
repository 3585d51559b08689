import { UsageError } from '../core/errors.ts';
import { EXIT_CODES } from '../core/outcome.ts';
import type { Status } from '../core/status.ts';
import { capLog, scheduleLogPath } from '../schedule/log.ts';
import { createDisplay } from '../view/display.ts';
import { refreshRuns } from './find-run.ts';
import { locateRun, openProject, type Project, taskPathOf } from './project.ts';
import { attemptRun, type RunRequest } from './run/attempt.ts';
import { withholdKeys } from './run/keys.ts';
import { notifyOfEnding, notifyOfFailure } from './run/notifications.ts';
import type { RunOptions } from './run-flags.ts';

/** `loopctl run` and `loopctl resume`. */
export async function run(typedTask: string | undefined, options: RunOptions): Promise<number> {
  const envFailure = await loadEnvFile(options.envFile);
  const envWithKeys = withholdKeys();
  const project = await openProject();
  if (options.dryRun || typedTask === undefined) await refreshRuns(project, typedTask, options.remote);
  const task = typedTask === undefined ? onlyTask(project) : taskPathOf(project, typedTask);
  const request = { project, task, options, envWithKeys };
  if (envFailure && !options.dryRun) await notifyOfFailure(request, envFailure);
  if (envFailure) throw envFailure;
  if (options.scheduled) capLog(scheduleLogPath(project.repository.gitDirectory, project.catalogue.nameOf(task)));
  if (options.dryRun) return (await import('./run/dry-run.ts')).dryRun(request);

  let status = await runOnce(request);
  while (status.outcome === 'needs-approval' && (await wasAnsweredAtTheTerminal(request))) {
    status = await runOnce({ ...request, options: { ...options, fresh: false } });
  }
  if (options.json) console.log(JSON.stringify(status));
  return EXIT_CODES[status.outcome as keyof typeof EXIT_CODES];
}

/** A failure is returned, since whom to notify of it is not known yet. */
async function loadEnvFile(path: string | undefined): Promise<unknown> {
  try {
    if (path !== undefined) Object.assign(process.env, (await import('../config/env-file.ts')).readEnvFile(path));
    return undefined;
  } catch (error) {
    return error;
  }
}

async function runOnce(request: RunRequest): Promise<Status> {
  const display = await createDisplay(request.options);
  try {
    const ended = await attemptRun(request, display);
    display.ending(ended.status, ended);
    await notifyOfEnding(request, ended);
    return ended.status;
  } catch (error) {
    await notifyOfFailure(request, error);
    throw error;
  } finally {
    display.close();
  }
}

async function wasAnsweredAtTheTerminal({ project, task, options }: RunRequest): Promise<boolean> {
  if (options.quiet || !process.stdin.isTTY || !process.stderr.isTTY) return false;
  const { askAboutRequest } = await import('./approve.ts');
  const name = project.catalogue.nameOf(task);
  return (await askAboutRequest(project, { name, directory: project.catalogue.directoryOf(name) })) !== 'later';
}

function onlyTask(project: Project): string {
  const task = project.catalogue.taskOf(locateRun(project).name);
  if (!task) throw new UsageError('It is not known which task is meant.', 'Name it.');
  return task;
}

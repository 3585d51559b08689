import { join, resolve } from 'node:path';
import { UsageError } from '../core/errors.ts';
import { commandLine, dollars, listOf, printable } from '../core/text.ts';
import { type CronEntry, cronLines, entriesIn, fitsInCrontab, withoutEntry } from '../schedule/cron.ts';
import { readCrontab, writeCrontab } from '../schedule/crontab.ts';
import { rehearse } from '../schedule/environment.ts';
import { githubWorkflow } from '../schedule/github.ts';
import { kubernetesCronJob } from '../schedule/kubernetes.ts';
import { launchdPlist } from '../schedule/launchd.ts';
import { firingCommand, type LocalSchedule, labelOf, shellWords } from '../schedule/schedule.ts';
import { systemdUnits } from '../schedule/systemd.ts';
import { nextFirings, parseTiming, type Timing } from '../schedule/timing.ts';
import { systemClock } from '../system/clock.ts';
import { replaceFile } from '../system/durable-file.ts';
import { say } from './hold.ts';
import { openProject, taskPathOf } from './project.ts';
import {
  draftSchedule,
  hostedSchedule,
  localSchedule,
  type ScheduleOptions,
  unseenVariables,
} from './schedule-draft.ts';

const LOCAL_TARGETS = { cron: cronLines, systemd: systemdUnits, launchd: launchdPlist };
const HOSTED_TARGETS = { github: githubWorkflow, kubernetes: kubernetesCronJob };
const EXAMPLE = 'For example: loopctl schedule task.md --cron "0 2 * * *"';

export type Target = keyof typeof LOCAL_TARGETS | keyof typeof HOSTED_TARGETS;

export async function schedule(task: string | undefined, options: ScheduleOptions): Promise<number> {
  // Schedulers go by the machine's time zone, not by this shell's.
  delete process.env.TZ;
  if (options.list) await list();
  else if (options.remove) await remove(task);
  else if (task === undefined) throw new UsageError('No task was named.', EXAMPLE);
  else if (options.cron === undefined) throw new UsageError('--cron is missing.', EXAMPLE);
  else await create(task, parseTiming(options.cron), options);
  return 0;
}

async function create(task: string, timing: Timing, options: ScheduleOptions): Promise<void> {
  const draft = await draftSchedule(task, timing, options);
  const { print } = options;
  const ceiling = `It spends at most ${dollars(draft.plan.settings.limits.daily_usd ?? 0)} a day.`;
  if (print === 'github' || print === 'kubernetes') {
    process.stdout.write(HOSTED_TARGETS[print](await hostedSchedule(draft)));
    return say(`Next firings: ${firingTimes(timing, 'UTC')}`, ceiling);
  }

  const local = localSchedule(draft);
  if (print) process.stdout.write(LOCAL_TARGETS[print](local));
  else await install(local);
  say(`Next firings: ${firingTimes(timing)}`, ceiling, `Its log: ${local.log}`);
  const unseen = unseenVariables(draft);
  if (unseen.length > 0) say(`A firing will not see these of your variables: ${listOf(unseen)}. See --env-file.`);
  if (!print) say(`To remove it: ${commandLine('loopctl', 'schedule', task, '--remove')}`);
}

async function install(local: LocalSchedule): Promise<void> {
  say('Trying the run in cron’s bare environment.');
  await rehearse(local);
  const lines = fitsInCrontab(local) ? cronLines(local) : cronLines(local, saveAsScript(local));
  const others = withoutEntry(await readCrontab(), labelOf(local.name, local.taskFile));
  await writeCrontab(Buffer.concat([others, Buffer.from(lines)]));
  say(`Installed in your crontab: ${local.timing.expression}`);
}

/** Returns the command that runs it. */
function saveAsScript(local: LocalSchedule): string {
  const path = local.log.replace(/log$/, 'sh');
  replaceFile(path, `${firingCommand(local)}\n`);
  return shellWords('/bin/sh', path);
}

async function list(): Promise<void> {
  const entries = entriesIn(await readCrontab());
  if (entries.length === 0) say('Your crontab has no schedule of loopctl’s.');
  for (const { taskFile, expression } of entries) {
    console.log(printable(`${expression}  ${taskFile}\n  next: ${firingTimesOf(expression)}`));
  }
}

async function remove(task: string | undefined): Promise<void> {
  const crontab = await readCrontab();
  const [entry, ...others] = await entriesFor(task, entriesIn(crontab));
  if (!entry) throw new UsageError(`${task ?? 'This repository'} has no schedule.`, 'See: loopctl schedule --list');
  if (others.length > 0) throw new UsageError('This repository has several schedules.', 'Name the task that you mean.');
  await writeCrontab(withoutEntry(crontab, entry.label));
  say(`Removed the schedule of ${entry.taskFile}. Its run, if it has one, is as it was.`);
}

/** A path as --list shows it needs no repository, so a schedule can be removed after its repository is gone. */
async function entriesFor(task: string | undefined, entries: CronEntry[]): Promise<CronEntry[]> {
  const withPath = (path: string) => entries.filter(({ taskFile }) => taskFile === path);
  if (task !== undefined && withPath(resolve(task)).length > 0) return withPath(resolve(task));
  const project = await openProject();
  const { root } = project.repository;
  if (task === undefined) return entries.filter(({ taskFile }) => taskFile.startsWith(`${root}/`));
  return withPath(join(root, taskPathOf(project, task)));
}

function firingTimes(timing: Timing, timeZone = Intl.DateTimeFormat().resolvedOptions().timeZone): string {
  // Swedish writes dates as ISO 8601 does.
  const format = new Intl.DateTimeFormat('sv-SE', { dateStyle: 'short', timeStyle: 'short', timeZone });
  const times = nextFirings(timing, systemClock.now(), timeZone).map((date) => format.format(date));
  return `${times.join(', ')} (${timeZone})`;
}

// The user may have edited the entry.
function firingTimesOf(expression: string): string {
  try {
    return firingTimes(parseTiming(expression));
  } catch {
    return 'unknown';
  }
}

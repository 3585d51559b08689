import { BusyError, UsageError } from '../../core/errors.ts';
import { isLasting } from '../../core/outcome.ts';
import type { Settings } from '../../core/settings.ts';
import type { RunState } from '../../core/state.ts';
import { type Status, statusOf } from '../../core/status.ts';
import { commandLine } from '../../core/text.ts';
import { RunBranch } from '../../git/branch.ts';
import { FileInbox } from '../../journal/inbox.ts';
import { FileJournal } from '../../journal/journal.ts';
import { readJournal } from '../../journal/read.ts';
import { FileRecords } from '../../journal/records.ts';
import { lockRun } from '../../journal/run-lock.ts';
import { systemClock } from '../../system/clock.ts';
import type { Display } from '../../view/display.ts';
import { closeIfOver } from '../close.ts';
import { saveLeftLogins } from '../left-logins.ts';
import type { Project } from '../project.ts';
import { RemoteLink } from '../remote/link.ts';
import { settleIfStarted } from '../request.ts';
import type { RunOptions } from '../run-flags.ts';
import { blankStatus } from './notifications.ts';
import { inputsOf, type Plan, planRun } from './plan.ts';
import type { Held } from './session.ts';

export interface RunRequest {
  project: Project;
  /** From the repository's root. */
  task: string;
  options: RunOptions;
  envWithKeys: NodeJS.ProcessEnv;
}

export interface Ended {
  status: Status;
  /** An earlier process came to the same ending, and nothing has happened since. */
  repeated: boolean;
  settings?: Settings;
}

/** Takes the run's lock, and works on the run if there is anything to do. */
export async function attemptRun(request: RunRequest, display: Display): Promise<Ended> {
  const { project, task, options } = request;
  const name = project.catalogue.nameOf(task);
  const directory = project.catalogue.directoryOf(name);
  const isOpen = project.catalogue.hasOpenRun(name);
  const link = new RemoteLink(directory);
  const remote = options.remote ?? (options.fresh && !isOpen ? undefined : link.remote);
  // A run that cannot be planned leaves no trace.
  const firstPlan = isOpen || remote !== undefined ? undefined : await planRun(request);
  const lock = await lockRun(directory);
  if (!lock) return busy(request, directory, 'Another process holds this run.');
  try {
    if (project.catalogue.nameOf(task) !== name) throw new UsageError('Another task took this name.', 'Try again.');
    if (remote === undefined) {
      link.forget();
      return await workOn(request, { display, lastHeartbeat: lock.lastHeartbeat }, firstPlan);
    }
    const { withLease } = await import('../remote/lease.ts');
    return await withLease(project, { remote, task }, (lease) =>
      workOn({ ...request, options: { ...options, remote } }, { display, lease, lastHeartbeat: lease.lastHeartbeat }),
    );
  } catch (error) {
    if (error instanceof BusyError) return busy(request, directory, error.message);
    throw error;
  } finally {
    lock.release();
  }
}

async function workOn(request: RunRequest, held: Held, firstPlan?: Plan): Promise<Ended> {
  const { project, task, options } = request;
  const name = project.catalogue.nameOf(task);
  const directory = project.catalogue.directoryOf(name);
  const found = FileJournal.open(directory, systemClock);
  if (found) await saveLeftLogins(project, found.state, request.envWithKeys);
  const open = found && !(await closeIfOver(project, found)) ? found : undefined;
  const continued = options.fresh ? undefined : open;
  const plan = (!continued && firstPlan) || (await planRun(request, continued?.state));
  await new RunBranch(project.repository, name).refuseIfCheckedOut(open?.state.run.base ?? 'main');

  if (continued) settleIfStarted(continued);
  if (continued && (await endingStands(request, plan, continued.state))) {
    rememberFlags(continued, plan);
    return { status: statusOf(continued.state, { running: false }), repeated: true };
  }
  if (held.lease) await (await import('../remote/trust.ts')).refuseUnsafeSession(request, plan, !continued);
  const { runSession } = await import('./session.ts');
  return await runSession(request, plan, { ...held, open });
}

function busy(request: RunRequest, directory: string, reason: string): Ended {
  const state = readJournal(directory)?.state;
  const status: Status = {
    ...(state ? statusOf(state, { running: true }) : blankStatus(request, request.options.base ?? '')),
    outcome: 'busy',
    reason,
    next: commandLine('loopctl', 'log', request.task, '--follow'),
  };
  return { status, repeated: true };
}

/** The run waits for a person, and none has changed anything. */
async function endingStands({ project, options }: RunRequest, plan: Plan, state: RunState): Promise<boolean> {
  if (options.retry || !state.ending || !isLasting(state.ending) || state.session?.inputs !== inputsOf(plan)) {
    return false;
  }
  const directory = project.catalogue.directoryOf(plan.name);
  if (new FileInbox(directory).hasGuidance()) return false;
  const records = new FileRecords(directory);
  const isEdited = Object.values(plan.user).some(({ path, bytes }) => {
    return Buffer.compare(bytes, records.readUserCopy(path) ?? Buffer.alloc(0)) !== 0;
  });
  const branchTip = await new RunBranch(project.repository, plan.name).tip();
  return !isEdited && branchTip === state.tip.commit;
}

/** A limit given now holds when the run goes on. */
function rememberFlags(journal: FileJournal, { flags, settings }: Plan): void {
  const { session, ending, items } = journal.state;
  if (!session || !ending || JSON.stringify(flags) === JSON.stringify(session.flags)) return;
  const header = { ...session.header, limits: settings.limits, jobs: settings.jobs };
  journal.record({ ...session, flags: { ...flags }, retry: false, lostMs: 0, header, items });
  journal.record(ending);
}

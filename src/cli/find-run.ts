import { FileInbox } from '../journal/inbox.ts';
import { isRunLocked } from '../journal/run-lock.ts';
import { locateRun, type Project, type RunLocation, taskPathOf } from './project.ts';
import { RemoteLink } from './remote/link.ts';

export interface RemoteOption {
  remote?: string;
}

const mirror = () => import('./remote/mirror.ts');

/** As `locateRun`, with the latest that its remote has, if it lives in one. */
export async function findRun(project: Project, task?: string, remote?: string): Promise<RunLocation> {
  await refreshRuns(project, task, remote);
  return locateRun(project, task);
}

/** Without a task, all runs. Without a remote, those that are known to live in one. */
export async function refreshRuns(project: Project, task?: string, remote?: string): Promise<void> {
  const { catalogue } = project;
  const named = task === undefined ? undefined : catalogue.nameOf(taskPathOf(project, task));
  if (remote !== undefined) return (await mirror()).pullRuns(project, remote, named);
  for (const name of named === undefined ? catalogue.names() : [named]) {
    const known = new RemoteLink(catalogue.directoryOf(name)).remote;
    if (known) await (await mirror()).pullIfReachable(project, known, name);
  }
}

/** Leaves guidance or a stop where the run's next decision will find it, on whichever machine that is made. */
export async function postToRun(project: Project, name: string, message: Parameters<FileInbox['post']>[0]) {
  const directory = project.catalogue.directoryOf(name);
  new FileInbox(directory).post(message);
  const { remote } = new RemoteLink(directory);
  if (remote && !(await isRunLocked(directory))) await (await mirror()).sendInbox(project, remote, name);
}

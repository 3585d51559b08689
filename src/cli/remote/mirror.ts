import { EnvironmentError } from '../../core/errors.ts';
import { GitRemote } from '../../git/remote.ts';
import { FileInbox } from '../../journal/inbox.ts';
import { readJournal } from '../../journal/read.ts';
import { lockRun } from '../../journal/run-lock.ts';
import { say } from '../hold.ts';
import type { Project } from '../project.ts';
import { adopt, hasNews } from './adopt.ts';
import { RemoteRun } from './remote-run.ts';

// What needs no lease: looking at a run, and leaving it a message.

/** Brings this clone's copy of one run in the remote, or of all of them, up to date. */
export async function pullRuns(project: Project, remoteName: string, name?: string): Promise<void> {
  const remote = await GitRemote.open(project.repository, remoteName);
  for (const each of name === undefined ? await remote.runNames() : [name]) {
    await pull(new RemoteRun(project, remote, each));
  }
}

/** As `pullRuns`, for a remote that the user did not name this time: offline, the last copy will do. */
export async function pullIfReachable(project: Project, remoteName: string, name: string): Promise<void> {
  try {
    await pullRuns(project, remoteName, name);
  } catch (error) {
    if (!(error instanceof EnvironmentError)) throw error;
    say(error.message, 'This is the run as it was last seen.');
  }
}

/** Moves this clone's guidance and stops to the remote, for whichever machine holds the run now or next. */
export async function sendInbox(project: Project, remoteName: string, name: string): Promise<void> {
  const run = await RemoteRun.open(project, remoteName, name);
  const inbox = new FileInbox(run.directory);
  const messages = inbox.pending();
  const sent = await run.change(({ shared }) => {
    const others = shared?.inbox.filter((theirs) => !messages.some(({ id }) => id === theirs.id)) ?? [];
    return shared && { ...shared, inbox: [...others, ...messages] };
  });
  if (sent) for (const { id } of messages) inbox.remove(id);
}

async function pull(run: RemoteRun): Promise<void> {
  const seen = await run.look();
  const lock = hasNews(run, seen) && (await lockRun(run.directory));
  if (lock) await adopt(run, seen).finally(lock.release);
  const isSameRun = seen.state && seen.state.run.id === readJournal(run.directory)?.state.run.id;
  if (isSameRun || run.link.remote === run.remote.name) run.link.saw(run.remote.name, seen.shared?.lease);
}

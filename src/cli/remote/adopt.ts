import { UsageError } from '../../core/errors.ts';
import type { RunEvent } from '../../core/events.ts';
import { fold } from '../../core/fold.ts';
import { commonLength, type SharedRun } from '../../core/shared-run.ts';
import type { RunState } from '../../core/state.ts';
import { commandLine } from '../../core/text.ts';
import { RunBranch } from '../../git/branch.ts';
import { withChecksum } from '../../journal/checksum.ts';
import { FileInbox } from '../../journal/inbox.ts';
import { FileJournal } from '../../journal/journal.ts';
import { journalPath, readJournal } from '../../journal/read.ts';
import { FileRecords } from '../../journal/records.ts';
import { systemClock } from '../../system/clock.ts';
import { replaceFile } from '../../system/durable-file.ts';
import { removeTree } from '../../system/hostile-files.ts';
import { closeIfOver, closeRun } from '../close.ts';
import { saveLeftLogins } from '../left-logins.ts';
import type { RemoteRun, Sighting } from './remote-run.ts';
import { countSpend } from './spend.ts';
import { refuseUnsafeStart } from './trust.ts';

/** The remote has events that this clone lacks. */
export function hasNews(run: RemoteRun, { shared, state }: Sighting): boolean {
  return Boolean(shared && state && commonLength(eventsHere(run, state), shared.events) < shared.events.length);
}

/** Under the run's lock: makes this clone's copy of the run what the remote has, unless it is further on. */
export async function adopt(run: RemoteRun, seen: Sighting): Promise<void> {
  const { shared, state } = seen;
  if (!shared || !state || !hasNews(run, seen)) return;
  const ours = eventsHere(run, state);
  const common = commonLength(ours, shared.events);
  if (common === 0) await refuseUnsafeStart(run.project, shared, state.run);
  if (!(await makeRoom(run, state))) return;

  const before = readJournal(run.directory)?.state;
  if (before) await saveLeftLogins(run.project, before, process.env);
  // Our own events are kept where they agree, since only they have the checks' output and the ledger's marks.
  const news = shared.events.slice(common).map((event) => withLocalRefs(event, state));
  run.link.saw(run.remote.name, shared.lease);
  await replaceRun(run, shared, [...ours.slice(0, common), ...news], news);
  const closed = state.closed && FileJournal.open(run.directory, systemClock);
  if (closed) await closeIfOver(run.project, closed);
}

/** Puts commits that a person pushed to the remote's branch on the local one, where the run takes them up. */
export async function fetchOthersCommits(run: RemoteRun, seen: Sighting): Promise<void> {
  const { repository } = run.project;
  const [theirs, state] = [seen.refs.branch, readJournal(run.directory)?.state];
  if (!theirs || !state || !(await run.hasOthersCommits(seen, state.tip.commit))) return;
  const branch = new RunBranch(repository, run.name);
  const isUntouched = (await branch.tip()) === state.tip.commit && !(await repository.checkoutOf(branch.name));
  if (!isUntouched || !(await repository.isAncestor(state.run.start.commit, theirs))) return;
  await branch.acknowledge(await repository.git.text(['merge-base', state.tip.commit, theirs]));
  await repository.git.text(['update-ref', '-m', 'loopctl', `refs/heads/${branch.name}`, theirs, state.tip.commit]);
}

function eventsHere({ project, name, directory }: RemoteRun, { run }: RunState): RunEvent[] {
  const open = readJournal(directory);
  const replay = open?.state.run.id === run.id ? open : readJournal(project.catalogue.closedDirectory(name, run.id));
  return replay?.events ?? [];
}

/** Closes an earlier run of the same name. False if the run here is the one to keep. */
async function makeRoom({ project, directory, link, remote }: RemoteRun, theirs: RunState): Promise<boolean> {
  const ours = readJournal(directory)?.state.run;
  if (!ours || ours.id === theirs.run.id) return true;
  if (!link.remote && theirs.closed) return false;
  if (!link.remote) {
    throw new UsageError(
      `${ours.task} has one run here, and another in ${remote.name}.`,
      `Merge the one here, or put it aside: ${commandLine('loopctl', 'discard', ours.task)}`,
    );
  }
  const journal = FileJournal.open(directory, systemClock);
  if (journal && !(await closeIfOver(project, journal))) await closeRun(project, journal, 'replaced');
  return true;
}

function withLocalRefs(event: RunEvent, { run }: RunState): RunEvent {
  return event.type === 'closed' ? { ...event, keptAs: `refs/loopctl/${run.name}/${run.id}/closed` } : event;
}

/** The journal is written last, so that after a crash all of this is done again. */
async function replaceRun(run: RemoteRun, shared: SharedRun, events: RunEvent[], news: RunEvent[]): Promise<void> {
  const { project, name, directory } = run;
  const state = fold(events);
  countSpend(project, state.run.id, news);
  // What is left in a workspace here is older than the other machine's work.
  removeTree(project.workspacesOf(state.run));
  if (!state.closed) await run.remote.fetchLargeFiles(state.tip.commit);
  await new RunBranch(project.repository, name).publish(state.tip.commit, project.repository.gitDirectory);
  project.catalogue.claimName(name, state.run.task);
  new FileRecords(directory).replaceSharedFiles(shared.files);
  const inbox = new FileInbox(directory);
  for (const { id } of inbox.pending()) if (state.inboxIds.has(id)) inbox.remove(id);
  replaceFile(journalPath(directory), events.map((event) => `${withChecksum(JSON.stringify(event))}\n`).join(''));
}

import { posix } from 'node:path';
import pLimit from 'p-limit';
import { UsageError } from '../../core/errors.ts';
import { pathMatcher } from '../../core/globs.ts';
import type { Lease } from '../../core/ports/lease.ts';
import { CONFIG_FILE } from '../../core/settings.ts';
import { RunBranch } from '../../git/branch.ts';
import type { GitStore } from '../../git/store.ts';
import { GitWorkspace } from '../../git/workspace.ts';
import { FileInbox } from '../../journal/inbox.ts';
import type { FileJournal } from '../../journal/journal.ts';
import { FileRecords } from '../../journal/records.ts';
import { Interrupt } from '../../loop/interrupt.ts';
import type { Run, User } from '../../loop/run.ts';
import { Stations } from '../../loop/stations.ts';
import { TaskBook } from '../../loop/task-book.ts';
import { systemClock } from '../../system/clock.ts';
import { taskFormats } from '../../tasks/formats.ts';
import type { Display } from '../../view/display.ts';
import type { RunRequest } from './attempt.ts';
import type { Equipment } from './equipment.ts';
import type { Plan } from './plan.ts';
import { UserFiles } from './user-files.ts';

interface Parts {
  request: RunRequest;
  plan: Plan;
  equipment: Equipment;
  store: GitStore;
  journal: FileJournal;
  display: Display;
  lease?: Lease;
}

/** Gives the loop the real things behind its ports. */
export async function wire(parts: Parts): Promise<Run> {
  const { request, plan, equipment, store, journal, lease } = parts;
  const { repository, catalogue } = request.project;
  const directory = catalogue.directoryOf(plan.name);
  const tasks = new TaskBook(taskFormats, store, plan.user);
  tasks.current = await tasks.at(journal.state.tip);
  const interrupt = new Interrupt();
  if (lease?.lost.aborted) interrupt.stopNow();
  lease?.lost.addEventListener('abort', () => interrupt.stopNow());
  return {
    ...equipment,
    settings: plan.settings,
    template: plan.template,
    protectedPaths: () => protectedPaths(plan),
    tasks,
    journal,
    store,
    records: new FileRecords(directory),
    inbox: new FileInbox(directory),
    stations: new Stations(equipment.sandbox, repository.root, (name) => new GitWorkspace(store, name)),
    user: { editOf: editFinder(parts), commitsOn: commitFinder(parts), show: (what) => parts.display.activity(what) },
    lease,
    interrupt,
    clock: systemClock,
    inTurn: pLimit(1),
  };
}

function protectedPaths({ settings, user }: Plan): (path: string) => boolean {
  const matches = pathMatcher(settings.protect);
  const always = [CONFIG_FILE, settings.prompt && posix.normalize(settings.prompt), user.task.path];
  return (path) => path !== user.items.path && (always.includes(path) || matches(path));
}

function editFinder({ request, plan, display }: Parts): User['editOf'] {
  const lastSeen = new Map<string, Buffer | undefined>();
  return async (path, known) => {
    const onDisk = plan.files.inCheckout(path);
    if (lastSeen.has(path) && isSame(onDisk, lastSeen.get(path))) return undefined;
    // A switch of branch changes the file too, so it is asked anew which one is checked out.
    const files = lastSeen.has(path) ? new UserFiles(request.project.repository, plan.base) : plan.files;
    lastSeen.set(path, onDisk);
    const bytes = await files.read(path);
    if (!bytes || isSame(bytes, known)) return undefined;
    try {
      const isTheTask = path === plan.user.task.path;
      const task = taskFormats.read(path, bytes, { allowEmpty: !isTheTask });
      const { checks, until, protect, may_change } = isTheTask ? plan.settingsWith(task) : plan.settings;
      Object.assign(plan.settings, { checks, until, protect, may_change });
      return task;
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      display.note(`Your edit is left aside until it can be read. ${error.message} ${error.fix}`);
      return undefined;
    }
  };
}

function commitFinder({ request, plan, store }: Parts): User['commitsOn'] {
  const branch = new RunBranch(request.project.repository, plan.name);
  return async (tip) => {
    const added = await branch.withUserCommits(tip.commit);
    return (
      added && { tip: await store.revisionOf(added.combined), acknowledge: () => branch.acknowledge(added.theirs) }
    );
  };
}

function isSame(first: Uint8Array | undefined, second: Uint8Array | undefined): boolean {
  return first && second ? Buffer.compare(first, second) === 0 : first === second;
}

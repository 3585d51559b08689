import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import pLimit from 'p-limit';
import { BusyError, UsageError } from '../../core/errors.ts';
import type { Lease } from '../../core/ports/lease.ts';
import { type LeaseTerms, liveLease, SHARED_RUN_VERSION, type SharedRun, shareable } from '../../core/shared-run.ts';
import { oneLine } from '../../core/text.ts';
import { FileInbox } from '../../journal/inbox.ts';
import { readJournal } from '../../journal/read.ts';
import { FileRecords } from '../../journal/records.ts';
import { systemClock as clock } from '../../system/clock.ts';
import type { Project } from '../project.ts';
import { adopt, fetchOthersCommits } from './adopt.ts';
import { type Edit, RemoteRun, type Sighting } from './remote-run.ts';
import { chargeVanished } from './spend.ts';

const LASTS_MS = 5 * 60_000;
const RENEW_AFTER_MS = 60_000;
/** Two machines' clocks may differ by this much, and still never both spend. */
const MARGIN_MS = 60_000;
const LOOK_EVERY_MS = 15_000;
const TICK_MS = 250;

/** Under the run's lock: brings the run here, and holds it against other machines while `work` runs. */
export async function withLease<Result>(
  project: Project,
  { remote, task }: { remote: string; task: string },
  work: (lease: Lease) => Promise<Result>,
): Promise<Result> {
  const run = await RemoteRun.open(project, remote, project.catalogue.nameOf(task));
  const lease = new RemoteLease(run, task);
  const before = await lease.take();
  let result: Result;
  try {
    chargeVanished(project, run.directory, lease.lastHeartbeat);
    await fetchOthersCommits(run, before);
    result = await work(lease);
  } catch (error) {
    // The first error is the one to show, and a lease that cannot be given up expires.
    await lease.release().catch(() => {});
    throw error;
  }
  await lease.release();
  return result;
}

class RemoteLease implements Lease {
  readonly #run: RemoteRun;
  readonly #task: string;
  readonly #id = randomUUID();
  readonly #inbox: FileInbox;
  readonly #delivered = new Set<string>();
  readonly #lost = new AbortController();
  readonly #inTurn = pLimit(1);
  readonly lost = this.#lost.signal;
  lastHeartbeat = 0;
  /** The last renewal that the remote is known to have. */
  #renewedAt = 0;
  #lookedAt = 0;
  #timer?: NodeJS.Timeout;

  constructor(run: RemoteRun, task: string) {
    this.#run = run;
    this.#task = task;
    this.#inbox = new FileInbox(run.directory);
  }

  /** Returns the remote as it was just before. */
  async take(): Promise<Sighting> {
    const { link, remote } = this.#run;
    let before: Sighting = { refs: {} };
    await this.#change(async (seen) => {
      this.#refuseAnotherTask(seen);
      await adopt(this.#run, seen);
      const held = liveLease(seen.shared, clock.now());
      // With the run's lock in hand, an earlier lease of this clone's is that of a process that has died.
      if (held && held.id !== link.ownLease && held.id !== this.#id) throw heldBy(held);
      if (held?.id !== this.#id) before = seen;
      return this.#snapshot(seen, this.#terms());
    });
    link.took(remote.name, this.#id);
    this.lastHeartbeat = before.shared?.lease?.renewedAt ?? 0;
    this.#timer = setInterval(() => this.#tick(), TICK_MS).unref();
    return before;
  }

  sync(): Promise<void> {
    return this.#change((seen) => this.#snapshot(this.#stillOurs(seen), this.#terms()));
  }

  async release(): Promise<void> {
    clearInterval(this.#timer);
    await this.#change((seen) => this.#snapshot(this.#stillOurs(seen), undefined));
    // Those that wait are in the remote now, where any machine may take them up.
    for (const id of this.#delivered) this.#inbox.remove(id);
  }

  // By the wall clock, since timers stand still while a laptop sleeps.
  #tick(): void {
    const now = clock.now();
    if (now >= this.#renewedAt + LASTS_MS - MARGIN_MS) this.#lost.abort();
    if (now < this.#lookedAt + LOOK_EVERY_MS || this.#inTurn.activeCount > 0) return;
    const isDue = now >= this.#renewedAt + RENEW_AFTER_MS;
    const looked = isDue ? this.sync() : this.#change((seen) => void this.#deliver(this.#stillOurs(seen)));
    // A remote that stays out of reach ends in the abort above.
    looked.catch(() => {});
  }

  #change(edit: Edit): Promise<void> {
    return this.#inTurn(async () => {
      this.#lookedAt = clock.now();
      const written = await this.#run.change(edit);
      this.#renewedAt = written?.lease?.renewedAt ?? this.#renewedAt;
    });
  }

  #stillOurs(seen: Sighting): Sighting {
    if (seen.shared?.lease?.id === this.#id) return seen;
    this.#lost.abort();
    throw new BusyError('Another machine has taken this run over, so this one stopped.');
  }

  #terms(): LeaseTerms {
    return { id: this.#id, host: hostname(), renewedAt: clock.now(), until: clock.now() + LASTS_MS };
  }

  #snapshot(seen: Sighting, lease: LeaseTerms | undefined): SharedRun {
    const { project, name, directory } = this.#run;
    this.#deliver(seen);
    const inbox = this.#inbox.pending();
    for (const { id } of inbox) this.#delivered.add(id);
    const events = readJournal(project.catalogue.latestRunDirectory(name) ?? directory)?.events.map(shareable) ?? [];
    const files = new FileRecords(directory).sharedFiles();
    return { version: SHARED_RUN_VERSION, task: this.#task, lease, inbox, events, files };
  }

  #deliver({ shared }: Sighting): void {
    for (const { id, ...message } of shared?.inbox ?? []) {
      if (!this.#delivered.has(id)) this.#inbox.post(message, id);
      this.#delivered.add(id);
    }
  }

  #refuseAnotherTask({ shared }: Sighting): void {
    if (!shared || shared.task === this.#task) return;
    throw new UsageError(
      `In ${this.#run.remote.name}, the name ${this.#run.name} belongs to the run of ${shared.task}.`,
      `Give ${this.#task} another name.`,
    );
  }
}

function heldBy({ host, until }: LeaseTerms): BusyError {
  const expiry = new Date(until).toISOString();
  return new BusyError(`${oneLine(String(host), 80)} holds this run; if it has died, its lease expires at ${expiry}.`);
}

import fs from 'node:fs';
import { join } from 'node:path';
import { type LeaseTerms, liveLease } from '../../core/shared-run.ts';
import { isRunLocked } from '../../journal/run-lock.ts';
import { systemClock } from '../../system/clock.ts';
import { readIfPresent, replaceFile } from '../../system/durable-file.ts';

/** What this clone knows of the remote that a run lives in. A file each, as they are written without a lock. */
export class RemoteLink {
  readonly #folder: string;

  constructor(runDirectory: string) {
    this.#folder = join(runDirectory, 'remote');
  }

  /** The remote's name in this clone. Unset for a run that lives here alone. */
  get remote(): string | undefined {
    return this.#read('name');
  }

  /** The last lease that this clone took. */
  get ownLease(): string | undefined {
    return this.#read('own-lease');
  }

  /** As of the last look at the remote. */
  get isHeldElsewhere(): boolean {
    const lease = liveLease(JSON.parse(this.#read('last-seen') || '{}'), systemClock.now());
    return lease !== undefined && lease.id !== this.ownLease;
  }

  saw(remote: string, lease: LeaseTerms | undefined): void {
    replaceFile(join(this.#folder, 'name'), remote);
    replaceFile(join(this.#folder, 'last-seen'), JSON.stringify({ lease }));
  }

  took(remote: string, leaseId: string): void {
    replaceFile(join(this.#folder, 'own-lease'), leaseId);
    this.saw(remote, undefined);
  }

  forget(): void {
    fs.rmSync(this.#folder, { recursive: true, force: true });
  }

  #read(name: string): string | undefined {
    return readIfPresent(join(this.#folder, name))?.toString();
  }
}

/** By a process here, or by another machine. */
export async function isRunHeld(runDirectory: string): Promise<boolean> {
  return new RemoteLink(runDirectory).isHeldElsewhere || isRunLocked(runDirectory);
}

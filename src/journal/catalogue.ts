import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { extname, join } from 'node:path';
import { firstBytes } from '../core/text.ts';
import { listIfPresent, readIfPresent } from '../system/durable-file.ts';
import { removeTree } from '../system/hostile-files.ts';
import { journalPath } from './read.ts';

const KEPT_CLOSED_RUNS = 20;
const OUTLIVES_A_RUN = ['lock', 'task', 'closed', 'remote'];

/** The runs of one repository: a folder each, under `loopctl/` in its git directory. */
export class Catalogue {
  readonly root: string;

  constructor(gitDirectory: string) {
    this.root = join(gitDirectory, 'loopctl');
  }

  /** No run's name starts with a dot. */
  get ledgerDirectory(): string {
    return join(this.root, '.ledger');
  }

  directoryOf(name: string): string {
    return join(this.root, name);
  }

  /** The names that have a run, open or closed. */
  names(): string[] {
    return listIfPresent(this.root).filter((name) => this.latestRunDirectory(name) !== undefined);
  }

  taskOf(name: string): string | undefined {
    return readIfPresent(join(this.directoryOf(name), 'task'))?.toString();
  }

  /** The first task to claim a name keeps it; another that would share it gets a suffix. */
  nameOf(task: string): string {
    const plain = plainName(task);
    const owner = this.taskOf(plain);
    const suffixed = `${plain}-${createHash('sha256').update(task).digest('hex').slice(0, 6)}`;
    return (owner && owner !== task) || this.taskOf(suffixed) === task ? suffixed : plain;
  }

  /** Under the run's lock. */
  claimName(name: string, task: string): void {
    if (this.taskOf(name) !== task) fs.writeFileSync(join(this.directoryOf(name), 'task'), task, { flush: true });
  }

  hasOpenRun(name: string): boolean {
    return fs.existsSync(journalPath(this.directoryOf(name)));
  }

  /** The open run's folder, or else that of the last one closed. */
  latestRunDirectory(name: string): string | undefined {
    if (this.hasOpenRun(name)) return this.directoryOf(name);
    return this.#closedRuns(name).findLast((directory) => fs.existsSync(journalPath(directory)));
  }

  closedDirectory(name: string, runId: string): string {
    return join(this.directoryOf(name), 'closed', runId);
  }

  /** Under the run's lock. The journal moves last, so a crash halfway leaves a closed run to archive again. */
  archive(name: string, runId: string): void {
    const destination = this.closedDirectory(name, runId);
    fs.mkdirSync(destination, { recursive: true });
    const entries = this.#entriesOfOpenRun(name).sort(
      (a, b) => Number(a.endsWith('.jsonl')) - Number(b.endsWith('.jsonl')),
    );
    for (const entry of entries) {
      removeTree(join(destination, entry));
      fs.renameSync(join(this.directoryOf(name), entry), join(destination, entry));
    }
    for (const old of this.#closedRuns(name).slice(0, -KEPT_CLOSED_RUNS)) removeTree(old);
  }

  /** Under the run's lock: for a run that never got past its preflight. */
  erase(name: string): void {
    fs.rmSync(journalPath(this.directoryOf(name)), { force: true });
    for (const entry of this.#entriesOfOpenRun(name)) removeTree(join(this.directoryOf(name), entry));
    if (this.#closedRuns(name).length === 0) fs.rmSync(join(this.directoryOf(name), 'task'), { force: true });
  }

  #entriesOfOpenRun(name: string): string[] {
    return listIfPresent(this.directoryOf(name)).filter((entry) => !OUTLIVES_A_RUN.includes(entry));
  }

  #closedRuns(name: string): string[] {
    const folder = join(this.directoryOf(name), 'closed');
    return listIfPresent(folder).map((id) => join(folder, id));
  }
}

/** The path less its extension, with `-` for `/` and for whatever git forbids in a branch's name. */
function plainName(task: string): string {
  const stem = task.slice(0, task.length - extname(task).length);
  const allowed = firstBytes(stem.replace(/[^\p{L}\p{M}\p{N}._+-]|\.{2,}/gu, '-'), 100);
  return allowed.replace(/^[.-]+|(\.lock|\.)+$/g, '') || 'task';
}

import fs from 'node:fs';
import { join } from 'node:path';
import { EnvironmentError, messageOf } from '../../core/errors.ts';
import { type Entry, formatEntry, monthOf, parseEntry } from './entries.ts';

const CHUNK_BYTES = 256 * 1024;
const NEWLINE = 0x0a;

/** One file for each UTC month. Appends need no lock: the kernel puts them in one order for all processes. */
export class LedgerFiles {
  readonly #directory: string;
  readonly #syncedMonths = new Set<string>();

  constructor(directory: string) {
    this.#directory = directory;
  }

  months(): string[] {
    const names = fs.existsSync(this.#directory) ? fs.readdirSync(this.#directory) : [];
    return names.flatMap((name) => /^(\d{4}-\d\d)\.jsonl$/.exec(name)?.[1] ?? []).sort();
  }

  size(month: string): number {
    return fs.statSync(this.#path(month), { throwIfNoEntry: false })?.size ?? 0;
  }

  append(entry: Entry): void {
    try {
      fs.mkdirSync(this.#directory, { recursive: true });
      fs.appendFileSync(this.#path(monthOf(entry.at)), formatEntry(entry));
    } catch (error) {
      throw this.#writeFailure(error);
    }
  }

  async sync(month: string): Promise<void> {
    try {
      await syncPath(this.#path(month));
      // A new file survives a power cut only once its directory does.
      if (!this.#syncedMonths.has(month)) await syncPath(this.#directory);
      this.#syncedMonths.add(month);
    } catch (error) {
      throw this.#writeFailure(error);
    }
  }

  /** Visits the whole lines from `offset` on, and gives the offset to continue from. */
  read(month: string, offset: number, visit: (entry: Entry) => void): number {
    const size = this.size(month);
    if (size <= offset) return offset;
    const path = this.#path(month);
    const buffer = Buffer.allocUnsafe(Math.min(size - offset, CHUNK_BYTES));
    const descriptor = fs.openSync(path, 'r');
    try {
      for (let position = offset; ; ) {
        const chunk = buffer.subarray(0, fs.readSync(descriptor, buffer, { position }));
        const whole = chunk.lastIndexOf(NEWLINE) + 1;
        for (const line of chunk.toString('utf8', 0, whole).split('\n')) {
          const entry = line && parseEntry(line, path);
          if (entry) visit(entry);
        }
        if (chunk.length < CHUNK_BYTES) return position + whole;
        position += whole || CHUNK_BYTES;
      }
    } finally {
      fs.closeSync(descriptor);
    }
  }

  #path(month: string): string {
    return join(this.#directory, `${month}.jsonl`);
  }

  #writeFailure(error: unknown): Error {
    return new EnvironmentError(
      `The ledger in ${this.#directory} could not be written: ${messageOf(error)}.`,
      'Make room on that disk or mend its permissions, then resume the run.',
    );
  }
}

async function syncPath(path: string): Promise<void> {
  const file = await fs.promises.open(path, 'r');
  await file.sync().finally(() => file.close());
}

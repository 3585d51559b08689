import fs from 'node:fs';
import { dirname } from 'node:path';
import type { Log } from '../core/ports/journal.ts';

const HEAD_BYTES = 2 * 1024 * 1024;
const TAIL_BYTES = 1024 * 1024;

/** The head goes straight to disk. The rest goes round a ring, which is written out on closing. */
export class CappedLog implements Log {
  readonly #descriptor: number;
  #headRoom: number;
  #ring?: Buffer;
  #pastHead = 0;
  #closed = false;

  constructor(path: string, flags: 'a' | 'w') {
    fs.mkdirSync(dirname(path), { recursive: true });
    this.#descriptor = fs.openSync(path, flags);
    this.#headRoom = Math.max(0, HEAD_BYTES - fs.fstatSync(this.#descriptor).size);
  }

  write(chunk: Uint8Array | string): void {
    const bytes = typeof chunk === 'string' ? Buffer.from(chunk) : chunk;
    const head = bytes.subarray(0, this.#headRoom);
    this.#headRoom -= head.length;
    this.#toDisk(head);
    for (let rest = bytes.subarray(head.length); rest.length > 0; ) {
      this.#ring ??= Buffer.allocUnsafe(TAIL_BYTES);
      const position = this.#pastHead % TAIL_BYTES;
      const part = rest.subarray(0, TAIL_BYTES - position);
      this.#ring.set(part, position);
      this.#pastHead += part.length;
      rest = rest.subarray(part.length);
    }
  }

  close(): void {
    if (this.#closed) return;
    const position = this.#pastHead % TAIL_BYTES;
    const dropped = this.#pastHead - TAIL_BYTES;
    if (dropped > 0) this.#toDisk(Buffer.from(`\n[loopctl left out ${dropped} bytes here]\n`));
    if (this.#ring && dropped >= 0) this.#toDisk(this.#ring.subarray(position));
    if (this.#ring) this.#toDisk(this.#ring.subarray(0, position));
    // The descriptor's number may go to the journal next, and late output must not follow it there.
    this.#closed = true;
    fs.closeSync(this.#descriptor);
  }

  #toDisk(bytes: Uint8Array): void {
    try {
      if (bytes.length > 0 && !this.#closed) fs.writeFileSync(this.#descriptor, bytes);
    } catch {
      // No decision rests on a log. If the disk is full, the journal's next write stops the run.
    }
  }
}

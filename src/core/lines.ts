const NEWLINE = 0x0a;
const LONGEST_LINE_BYTES = 2 * 1024 * 1024;

/** Splits a stream into lines, and drops any that is too long to hold. */
export class LineSplitter {
  readonly #onLine: (line: string) => void;
  #parts: Buffer[] = [];
  #bytes = 0;

  constructor(onLine: (line: string) => void) {
    this.#onLine = onLine;
  }

  push(chunk: Buffer): void {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      this.#hold(chunk.subarray(start, end));
      this.flush();
      start = end + 1;
    }
    // A copy, since the caller may fill its buffer again.
    if (start < chunk.length) this.#hold(chunk.subarray(start), Buffer.from);
  }

  flush(): void {
    const line = this.#parts.length === 1 ? this.#parts[0] : Buffer.concat(this.#parts);
    this.#parts = [];
    this.#bytes = 0;
    if (line?.length) this.#onLine(line.toString());
  }

  #hold(part: Buffer, keep = (bytes: Buffer) => bytes): void {
    this.#bytes += part.length;
    if (this.#bytes > LONGEST_LINE_BYTES) this.#parts = [];
    else this.#parts.push(keep(part));
  }
}

import { createHash } from 'node:crypto';
import { signatureOf } from './output.ts';

const LONGEST_CYCLE = 3;
const PATIENCE_WITH_WAITING = 5;
const WAITS = /\b(sleep|wait|watch|tail -f)\b|^(BashOutput|TaskOutput|Monitor|write_stdin)\b/i;

export interface FinishedCall {
  /** The tool and its input. */
  call: string;
  output: string;
  failed: boolean;
}

/** Notices the same tool calls getting the same results, alone or in a short cycle. */
export class RepeatDetector {
  readonly #limit: number;
  #recent: { key: string; waits: boolean }[] = [];

  constructor(limit: number) {
    this.#limit = limit;
  }

  /** How often the calls have gone round, once that is too often. */
  add({ call, output, failed }: FinishedCall): number | undefined {
    // Only a failure has its volatile details removed: elsewhere, a changing figure may be the very news awaited.
    const result = failed ? signatureOf(output) : output;
    const key = createHash('sha256').update(`${call}\0${result}`).digest('base64');
    const remembered = this.#limit * PATIENCE_WITH_WAITING * LONGEST_CYCLE;
    this.#recent = [...this.#recent.slice(-remembered), { key, waits: WAITS.test(call) }];

    for (let length = 1; length <= LONGEST_CYCLE; length += 1) {
      const waits = this.#recent.slice(-length).some((entry) => entry.waits);
      const rounds = this.#limit * (waits ? PATIENCE_WITH_WAITING : 1);
      const span = this.#recent.slice(-rounds * length);
      const repeats = span.every((entry, index) => entry.key === span[index % length]?.key);
      if (span.length === rounds * length && repeats) return rounds;
    }
    return undefined;
  }
}

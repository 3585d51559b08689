import type { Interrupt } from './interrupt.ts';

/** The iterations that are under way. If one throws, all are stopped. */
export class Jobs {
  readonly #interrupt: Interrupt;
  readonly #running = new Set<Promise<void>>();
  readonly #errors: unknown[] = [];

  constructor(interrupt: Interrupt) {
    this.#interrupt = interrupt;
  }

  add(work: Promise<void>): void {
    const job: Promise<void> = work.catch((error) => this.#fail(error)).finally(() => this.#running.delete(job));
    this.#running.add(job);
  }

  async next(): Promise<void> {
    if (this.#running.size > 0) await Promise.race(this.#running);
  }

  /** Waits for the last checkpoints, and throws what any job threw. */
  async stop(): Promise<void> {
    if (this.#running.size > 0) this.#interrupt.stopNow();
    await Promise.all(this.#running);
    if (this.#errors.length > 0) throw this.#errors[0];
  }

  #fail(error: unknown): void {
    this.#errors.push(error);
    this.#interrupt.stopNow();
  }
}

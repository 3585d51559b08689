import { setMaxListeners } from 'node:events';

/** A request to stop, from a signal, a person or a failure. */
export class Interrupt {
  readonly #any = new AbortController();
  readonly #now = new AbortController();

  constructor() {
    // Every job listens.
    setMaxListeners(0, this.#now.signal);
  }

  get level(): 'after-iteration' | 'now' | undefined {
    if (this.now.aborted) return 'now';
    return this.any.aborted ? 'after-iteration' : undefined;
  }

  /** Aborts on either kind of request. */
  get any(): AbortSignal {
    return this.#any.signal;
  }

  get now(): AbortSignal {
    return this.#now.signal;
  }

  stopAfterIteration(): void {
    this.#any.abort();
  }

  stopNow(): void {
    this.#now.abort();
    this.#any.abort();
  }

  /** Calls `listener` on a request to stop at once, also one made already. Returns what calls that off. */
  onStopNow(listener: () => void): () => void {
    if (this.now.aborted) listener();
    this.now.addEventListener('abort', listener);
    return () => this.now.removeEventListener('abort', listener);
  }
}

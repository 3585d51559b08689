import type { RunBranch } from './branch.ts';

/** Long enough for the next agent to have started. */
const DELAY_MS = 500;

/** Moves the run's branch in the background, so that no iteration waits for the user's repository. */
export class Publisher {
  readonly #publish: (commit: string) => Promise<void>;
  #wanted?: string;
  #timer?: NodeJS.Timeout;
  #underWay = Promise.resolve();

  constructor(branch: RunBranch, store: string) {
    this.#publish = (commit) => branch.publish(commit, store);
  }

  soon(commit: string): void {
    if (commit === this.#wanted) return;
    this.#wanted = commit;
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      // A failure here is met again, and reported, by `now`.
      this.#underWay = this.#underWay.then(() => this.#publish(this.#wanted ?? commit)).catch(() => {});
    }, DELAY_MS);
  }

  async now(commit: string): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    await this.#underWay;
    await this.#publish(commit);
  }
}

import { UsageError } from '../core/errors.ts';
import { commandLine, listOf } from '../core/text.ts';
import type { Repository } from './repository.ts';
import { commitTree, mergeCommits } from './trees.ts';

const QUIET_FETCH = ['--quiet', '--no-tags', '--no-write-fetch-head', '--no-auto-gc', '--no-recurse-submodules'];
export const FETCH = ['-c', 'core.fsync=committed', '-c', 'protocol.file.allow=always', 'fetch', ...QUIET_FETCH];

export function branchNameOf(runName: string): string {
  return `loop/${runName}`;
}

/** A run's branch in the user's repository, which they may also commit to, check out or delete. */
export class RunBranch {
  readonly name: string;
  readonly #repository: Repository;
  readonly #ref: string;
  /** Where loopctl last put the branch. */
  readonly #published: string;
  /** The run's latest checkpoint, also while the branch cannot be moved. */
  readonly #latest: string;

  constructor(repository: Repository, runName: string) {
    this.#repository = repository;
    this.name = branchNameOf(runName);
    this.#ref = `refs/heads/${this.name}`;
    this.#published = `refs/loopctl/${runName}/published`;
    this.#latest = `refs/loopctl/${runName}/tip`;
  }

  tip(): Promise<string | undefined> {
    return this.#repository.commitOf(this.#ref);
  }

  async refuseIfCheckedOut(base: string): Promise<void> {
    const checkout = await this.#repository.checkoutOf(this.name);
    if (!checkout) return;
    throw new UsageError(
      `${this.name} is checked out in ${checkout}, so loopctl cannot move it.`,
      `Commit what you want on it, then: ${commandLine('git', 'switch', base)}`,
    );
  }

  /** Leaves the branch alone if it is checked out, or has commits that are yet to be taken up. */
  async publish(commit: string, store: string): Promise<void> {
    await this.#fetch(commit, store);
    const [current, published] = await this.#positions();
    const isOurs = current === undefined || current === published;
    const mayMove = current === commit || (isOurs && !(await this.#repository.checkoutOf(this.name)));
    const moves = [`update ${this.#ref} ${commit} ${current ?? ''}`, `update ${this.#published} ${commit}`];
    await this.#updateRefs([`update ${this.#latest} ${commit}`, ...(mayMove ? moves : [])]);
  }

  /** The user's own commit on the branch, and a commit with both that and `tip`. Undefined if they made none. */
  async withUserCommits(tip: string): Promise<{ theirs: string; combined: string } | undefined> {
    const [theirs, published] = await this.#positions();
    if (!theirs || theirs === published || theirs === tip) return undefined;
    if (published === tip || (await this.#repository.isAncestor(tip, theirs))) return { theirs, combined: theirs };
    if (await this.#repository.isAncestor(theirs, tip)) return { theirs, combined: tip };

    const git = await this.#repository.committer();
    const { tree, conflicts } = await mergeCommits(git, tip, theirs);
    if (conflicts.length > 0) {
      throw new UsageError(
        `Your commits on ${this.name} conflict with the run's, in ${listOf(conflicts)}.`,
        `Resolve them on that branch: ${commandLine('git', 'merge', this.#latest)}`,
      );
    }
    return { theirs, combined: await commitTree(git, tree, [tip, theirs], `Take up commits made on ${this.name}\n`) };
  }

  /** From now on the branch may be moved on from this commit of the user's. */
  acknowledge(theirs: string): Promise<void> {
    return this.#updateRefs([`update ${this.#published} ${theirs}`]);
  }

  async keep(ref: string, commit: string, store: string): Promise<void> {
    await this.#fetch(commit, store);
    await this.#updateRefs([`update ${ref} ${commit}`]);
  }

  /** Removes the branch, with what it and the run hold kept under `keepAs`. Says whether there was anything. */
  async retire(keepAs?: string): Promise<boolean> {
    const [current, published] = await this.#positions();
    const latest = await this.#repository.commitOf(this.#latest);
    const [kept, ...alsoKept] = new Set([current === published ? latest : current, latest].filter(Boolean));
    const keeps = [`update ${keepAs} ${kept}`, ...alsoKept.map((commit) => `update ${keepAs}-run ${commit}`)];
    const isFree = current && !(await this.#repository.checkoutOf(this.name));
    await this.#updateRefs([
      ...(keepAs && kept ? keeps : []),
      ...(isFree ? [`delete ${this.#ref} ${current}`] : []),
      `delete ${this.#published}`,
      `delete ${this.#latest}`,
    ]);
    return kept !== undefined;
  }

  #positions(): Promise<[current?: string, published?: string]> {
    return Promise.all([this.tip(), this.#repository.commitOf(this.#published)]);
  }

  async #fetch(commit: string, store: string): Promise<void> {
    // Git opens the store only for objects that the repository lacks.
    await this.#repository.git.text([...FETCH, store, commit]);
  }

  async #updateRefs(commands: string[]): Promise<void> {
    const args = ['-c', 'core.fsync=reference', 'update-ref', '-m', 'loopctl', '--stdin'];
    await this.#repository.git.text(args, { input: `${commands.join('\n')}\n` });
  }
}

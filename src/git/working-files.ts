import fs from 'node:fs';
import { join } from 'node:path';
import { isReachedWithoutLinks, isRealDirectory, removeHostilePath } from '../system/hostile-files.ts';
import { runProgram } from '../system/program.ts';
import { type Git, type GitOptions, gitFailure, joinWithNul, splitAtNul } from './command.ts';

export interface ChangedPath {
  path: string;
  /** One character a byte, since a name need not be UTF-8. */
  raw: string;
  untracked: boolean;
  /** No longer the kind of thing that it was, if it is there at all. */
  gone: boolean;
}

/** A named pipe called .gitignore would hold git up for ever. */
const PATIENCE_MS = 5_000;

/** Git's plumbing on a tree that the agent may have left in any state, through an index of loopctl's own. */
export class WorkingFiles {
  readonly #git: Git;
  readonly #tree: string;

  constructor(git: Git) {
    this.#git = git;
    this.#tree = git.directory;
  }

  async changed({ cached = true } = {}): Promise<ChangedPath[]> {
    const status = ['status', '--porcelain', '-z', '-uall', '--ignore-submodules=all', '--no-renames'];
    const output = await this.#run(['-c', `core.untrackedCache=${cached}`, ...status]);
    return splitAtNul(output.toString('latin1')).map((line) => {
      const raw = line.slice(3);
      const path = Buffer.from(raw, 'latin1').toString();
      return { path, raw, untracked: line[1] === '?', gone: line[1] === 'D' || line[1] === 'T' };
    });
  }

  /** Git would skip these folders, files and all. Without their .git they are plain folders. */
  dissolveRepositories(changed: ChangedPath[]): string[] {
    const folders = changed.filter(({ path, gone }) => gone || path.endsWith('/')).map(({ path }) => path);
    const repositories = folders.filter((folder) => {
      const marker = join(folder, '.git');
      return isReachedWithoutLinks(this.#tree, marker) && fs.existsSync(join(this.#tree, marker));
    });
    for (const folder of repositories) removeHostilePath(this.#tree, join(folder, '.git'));
    return repositories;
  }

  async restore(changed: ChangedPath[]): Promise<void> {
    for (const { path } of changed) removeHostilePath(this.#tree, path);
    const tracked = changed.filter(({ untracked }) => !untracked);
    if (tracked.length > 0) await this.#run(['checkout-index', '-f', '-z', '--stdin'], { input: rawList(tracked) });
  }

  async writeTree(changed: ChangedPath[]): Promise<string> {
    // Git refuses a path beyond a link; adding the link itself removes it.
    const reachable = changed.filter(({ path, gone }) => !gone || !this.#isBeyondALink(path));
    await this.#run(['update-index', '-z', '--add', '--remove', '--replace', '--stdin'], { input: rawList(reachable) });
    return (await this.#run(['write-tree'])).toString().trim();
  }

  async matchCommit(commit: string): Promise<void> {
    await this.#run(['read-tree', '--reset', '-u', commit]);
    await this.#run(['clean', '-ffdq']);
  }

  #isBeyondALink(path: string): boolean {
    let folder = this.#tree;
    for (const name of path.split('/').slice(0, -1)) {
      folder = join(folder, name);
      if (!isRealDirectory(folder)) return fs.lstatSync(folder, { throwIfNoEntry: false })?.isSymbolicLink() ?? false;
    }
    return false;
  }

  async #run(args: string[], options?: GitOptions): Promise<Buffer> {
    const first = await this.#git.attempt(args, { ...options, timeoutMs: PATIENCE_MS });
    if (first.code === 0 && !first.stderr.includes('Permission denied')) return first.stdout;
    await runProgram('chmod', ['-R', 'u+rwX', this.#tree]);
    await runProgram('find', [this.#tree, '(', '-type', 'p', '-o', '-type', 's', ')', '-delete']);
    const second = await this.#git.attempt(args, options);
    if (second.code !== 0) throw gitFailure(args, second);
    return second.stdout;
  }
}

function rawList(changed: ChangedPath[]): Buffer {
  return Buffer.from(joinWithNul(changed.map(({ raw }) => raw)), 'latin1');
}

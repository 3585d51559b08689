import fs from 'node:fs';
import { join } from 'node:path';
import type { Revision, RunEvent } from '../core/events.ts';
import { bookkeepingTest, fingerprintAfter } from '../core/fingerprint.ts';
import type { FileEdit, Store } from '../core/ports/git.ts';
import { taskFilesOf } from '../core/state.ts';
import { replaceFile } from '../system/durable-file.ts';
import { removeTree } from '../system/hostile-files.ts';
import { FETCH, RunBranch } from './branch.ts';
import { Git } from './command.ts';
import type { Repository } from './repository.ts';
import { configureStore, excludesFor, objectFormatOf, saveStartRules } from './store-setup.ts';
import { commitTree, diffTrees, editTree, mergeCommits, pathsIn, readFileAt, type TreeChange } from './trees.ts';

export type StoredRun = Pick<RunEvent<'run-started'>, 'id' | 'name' | 'branch' | 'task' | 'itemsFile' | 'start'>;

const HISTORY_DEPTH = 20;

/** A git directory of the run's own. The agent reads its objects, so it has nothing but the branch's recent history. */
export class GitStore implements Store {
  readonly repository: Repository;
  readonly run: StoredRun;
  /** Holds the store and the workspaces. */
  readonly directory: string;
  readonly gitDirectory: string;
  /** Its work tree has only the start's ignore and attribute files. */
  readonly git: Git;
  readonly #isBookkeeping: (path: string) => boolean;

  constructor(repository: Repository, run: StoredRun, directory: string) {
    this.repository = repository;
    this.run = run;
    this.directory = directory;
    this.gitDirectory = join(directory, 'store.git');
    const rules = join(directory, 'rules');
    this.git = new Git(rules, {
      PATH: process.env.PATH,
      TZ: process.env.TZ,
      GIT_CONFIG_NOSYSTEM: '1',
      GIT_CONFIG_GLOBAL: '/dev/null',
      GIT_DIR: this.gitDirectory,
      GIT_WORK_TREE: rules,
    });
    this.#isBookkeeping = bookkeepingTest(taskFilesOf(run));
  }

  /** The excludes are written last. */
  exists(): boolean {
    return fs.existsSync(join(this.gitDirectory, 'info/exclude'));
  }

  /** Builds the store if it is missing, as it is at the start and on another machine. */
  async prepare(copy: string[]): Promise<void> {
    if (this.exists()) return;
    const { commit } = this.run.start;
    removeTree(this.directory);
    fs.mkdirSync(this.git.directory, { recursive: true, mode: 0o700 });
    await configureStore(this.repository, this.gitDirectory, objectFormatOf(commit));
    await this.receive(commit);
    const files = await saveStartRules(this.repository, this.git, commit);
    replaceFile(join(this.gitDirectory, 'info/exclude'), await excludesFor(this.repository, files, copy));
  }

  /** Brings a commit over from the user's repository, unless it is here. */
  async receive(commit: string): Promise<void> {
    if ((await this.git.ask(['cat-file', '-e', commit])) !== undefined) return;
    const git = this.repository.git.with({ GIT_DIR: this.gitDirectory }, this.directory);
    const source = [this.repository.gitDirectory, `+${commit}:refs/received/${commit}`];
    const fetched = await git.ask([...FETCH, `--depth=${HISTORY_DEPTH}`, ...source]);
    // A partial clone has the files of its newest commit only.
    if (fetched === undefined) await git.text([...FETCH, '--depth=1', ...source]);
  }

  readFile(commit: string, path: string) {
    return readFileAt(this.git, commit, path);
  }

  listFiles(commit: string) {
    return pathsIn(this.git, commit);
  }

  async changes(from: string, to: string) {
    return (await diffTrees(this.git, from, to)).changes;
  }

  patch(from: string, to: string) {
    return this.git.text(['diff-tree', '-p', '-M', from, to]);
  }

  async edit(parent: Revision, edits: FileEdit[], message: string) {
    return (await this.commit(parent, await editTree(this.git, parent.tree, edits), message)).result;
  }

  async join(tip: Revision, result: Revision, edits: FileEdit[]) {
    const [merged, message] = await Promise.all([
      mergeCommits(this.git, tip.commit, result.commit),
      this.git.text(['log', '-1', '--format=%B', result.commit]),
    ]);
    const conflicts = merged.conflicts.filter((path) => !edits.some((edit) => edit.path === path));
    if (conflicts.length > 0) return { conflicts };
    return (await this.commit(tip, await editTree(this.git, merged.tree, edits), `${message}\n`)).result;
  }

  async keep(label: string, commit: string) {
    const ref = `refs/loopctl/${this.run.name}/${this.run.id}/${label}`;
    await new RunBranch(this.repository, this.run.name).keep(ref, commit, this.gitDirectory);
    return ref;
  }

  /** No commit is made if the tree is the parent's. */
  async commit(parent: Revision, tree: string, message: string) {
    if (tree === parent.tree) return { result: parent, changes: [], stat: { files: 0, insertions: 0, deletions: 0 } };
    const [commit, { changes, stat }] = await Promise.all([
      commitTree(this.git, tree, [parent.commit], message),
      diffTrees(this.git, parent.tree, tree),
    ]);
    return { result: { commit, tree, fingerprint: this.#fingerprint(parent, changes) }, changes, stat };
  }

  /** For a commit that the user made. */
  async revisionOf(commit: string): Promise<Revision> {
    await this.receive(commit);
    const tree = await this.git.text(['rev-parse', `${commit}^{tree}`]);
    const { changes } = await diffTrees(this.git, this.run.start.tree, tree);
    return { commit, tree, fingerprint: this.#fingerprint(this.run.start, changes) };
  }

  #fingerprint(parent: Revision, changes: TreeChange[]): string {
    const contents = changes
      .filter(({ path }) => !this.#isBookkeeping(path))
      .map(({ path, before, after }) => ({
        path,
        before: before && before.mode + before.id,
        after: after && after.mode + after.id,
      }));
    return fingerprintAfter(parent.fingerprint, contents);
  }
}

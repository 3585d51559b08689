import fs from 'node:fs';
import { join } from 'node:path';
import type { Revision } from '../core/events.ts';
import type { FillOptions, Snapshot, SnapshotOptions, Workspace } from '../core/ports/git.ts';
import type { Place } from '../core/ports/sandbox.ts';
import { emptyDirectory, emptyLargeDirectory, readHostileFile, writeHostileFile } from '../system/hostile-files.ts';
import { AgentGit } from './agent-git.ts';
import { type Git, splitAtNul } from './command.ts';
import { copyDependencies, copySubmodules, findDependencies, isVirtualEnvironment } from './dependencies.ts';
import type { GitStore } from './store.ts';
import { type ChangedPath, WorkingFiles } from './working-files.ts';

export class GitWorkspace implements Workspace {
  readonly place: Place;
  readonly #store: GitStore;
  /** Its HEAD, index and excludes, out of the agent's reach. */
  readonly #gitDirectory: string;
  readonly #git: Git;
  readonly #startRules: Git;
  readonly #files: WorkingFiles;
  readonly #agentGit: AgentGit;
  /** The commit that the index is known to match, and whether the files are known to as well. */
  #at?: { commit: string; clean: boolean };

  constructor(store: GitStore, name: string) {
    const inside = (folder: string) => join(store.directory, name, folder);
    this.place = { tree: inside('tree'), home: inside('home'), exchange: inside('exchange') };
    this.#store = store;
    this.#gitDirectory = inside('git');
    const excludes = { GIT_CONFIG_COUNT: '1', GIT_CONFIG_KEY_0: 'core.excludesFile' };
    this.#startRules = store.git.with({ ...excludes, GIT_CONFIG_VALUE_0: this.#own('excludes') });
    this.#git = this.#startRules.with({ GIT_DIR: this.#gitDirectory, GIT_WORK_TREE: this.place.tree }, this.place.tree);
    this.#files = new WorkingFiles(this.#git);
    this.#agentGit = new AgentGit(store, this.place.tree, this.#gitDirectory);
    for (const folder of Object.values(this.place)) fs.mkdirSync(folder, { recursive: true });
  }

  exists(): boolean {
    return fs.existsSync(this.#own('ready'));
  }

  async fill({ commit }: Revision, { copy, dependenciesFrom, atCheckoutPath }: FillOptions): Promise<string[]> {
    this.remove();
    fs.writeFileSync(this.#own('commondir'), '../../store.git\n');
    this.#setHead(commit);
    const checkout = this.#store.repository.git;
    const source = dependenciesFrom instanceof GitWorkspace ? dependenciesFrom.#git : checkout;
    const [found] = await Promise.all([
      findDependencies(source, copy),
      this.#git.text(['read-tree', '--reset', '-u', commit]),
    ]);
    const leftOut = atCheckoutPath ? [] : found.filter((path) => isVirtualEnvironment(source.directory, path));
    const copied = found.filter((path) => !leftOut.includes(path));
    await copyDependencies(copied, source.directory, this.place.tree, { followLink: source === checkout });
    await copySubmodules(checkout, this.#git, commit, this.place.tree);
    this.#exclude(copied);
    this.#at = { commit, clean: true };
    this.#agentGit.pointAt(commit);
    return leftOut;
  }

  async finishSetup(recipe: string): Promise<void> {
    if (!this.#at?.clean) {
      this.#exclude(await this.#git.list(['ls-files', '-z', '--others', '--exclude-standard', '--directory']));
    }
    fs.writeFileSync(this.#own('ready'), recipe);
  }

  wasMadeBy(recipe: string): boolean {
    return this.exists() && fs.readFileSync(this.#own('ready'), 'utf8') === recipe;
  }

  remove(): void {
    fs.rmSync(this.#own('ready'), { force: true });
    emptyLargeDirectory(this.place.tree);
    for (const folder of [this.#gitDirectory, this.place.home, this.place.exchange]) emptyDirectory(folder);
    this.#at = undefined;
    this.#agentGit.willChange();
  }

  willChange(): void {
    if (this.#at) this.#at.clean = false;
    this.#agentGit.willChange();
  }

  async reset({ commit }: Revision): Promise<void> {
    const isAtCommit = this.#at?.commit === commit;
    if (!isAtCommit) this.#setHead(commit);
    const matches = isAtCommit && (this.#at?.clean || (await this.#files.changed()).length === 0);
    if (!matches) await this.#files.matchCommit(commit);
    this.#at = { commit, clean: true };
    this.#agentGit.pointAt(commit);
  }

  async snapshot(from: Revision, { message, isProtected }: SnapshotOptions): Promise<Snapshot> {
    if (this.#at?.commit !== from.commit) this.#setHead(from.commit);
    const { changed, nestedRepositories } = await this.#survey();
    const forbidden = changed.filter(({ path }) => isProtected(path));
    await this.#files.restore(forbidden);
    const allowed = changed.filter(({ path }) => !isProtected(path));
    const writing = allowed.length > 0 ? this.#files.writeTree(allowed) : from.tree;
    const [tree] = await Promise.all([writing, this.#renewAgentGitMeanwhile()]);
    const committed = await this.#store.commit(from, tree, message);
    this.#setHead(committed.result.commit);
    this.#at = { commit: committed.result.commit, clean: true };
    return { ...committed, restored: forbidden.map(({ path }) => path), nestedRepositories };
  }

  agentCommits(): string[] {
    return this.#agentGit.commitSubjects();
  }

  read(area: 'tree' | 'exchange', path: string, maxBytes: number): Buffer | undefined {
    return readHostileFile(this.place[area], path, maxBytes);
  }

  write(area: 'tree' | 'exchange', path: string, content: Uint8Array | string): void {
    writeHostileFile(this.place[area], path, content);
  }

  clearExchange(): void {
    emptyDirectory(this.place.exchange);
  }

  /** Done while git writes the tree, so that the next iteration does not wait for it. */
  async #renewAgentGitMeanwhile(): Promise<void> {
    this.#agentGit.renew();
  }

  async #survey(cached = true): Promise<{ changed: ChangedPath[]; nestedRepositories: string[] }> {
    const changed = await this.#withoutIgnoredAtStart(await this.#files.changed({ cached }));
    const dissolved = this.#files.dissolveRepositories(changed);
    if (dissolved.length === 0) return { changed, nestedRepositories: [] };
    // Git's cache would go on passing over a folder that was a repository.
    const deeper = await this.#survey(false);
    return { ...deeper, nestedRepositories: [...dissolved, ...deeper.nestedRepositories] };
  }

  async #withoutIgnoredAtStart(changed: ChangedPath[]): Promise<ChangedPath[]> {
    // With ./ before it, no name can pass for pathspec magic.
    const added = changed.filter(({ untracked }) => untracked).map(({ raw }) => `./${raw}\0`);
    if (added.length === 0) return changed;
    const input = Buffer.from(added.join(''), 'latin1');
    const { stdout } = await this.#startRules.attempt(['check-ignore', '--no-index', '-z', '--stdin'], { input });
    const ignored = new Set(splitAtNul(stdout.toString('latin1')));
    return changed.filter(({ raw }) => !ignored.has(`./${raw}`));
  }

  #exclude(paths: string[]): void {
    const patterns = paths.filter((path) => !path.includes('\n')).map((path) => path.replace(/[\\*?[ ]/g, '\\$&'));
    fs.appendFileSync(this.#own('excludes'), patterns.map((pattern) => `/${pattern}\n`).join(''));
  }

  #setHead(commit: string): void {
    // Left by a git that died with the machine.
    fs.rmSync(this.#own('index.lock'), { force: true });
    fs.writeFileSync(this.#own('HEAD'), `${commit}\n`);
  }

  #own(file: string): string {
    return join(this.#gitDirectory, file);
  }
}

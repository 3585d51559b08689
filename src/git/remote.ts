import { EnvironmentError, UsageError } from '../core/errors.ts';
import { commandLine, oneLine, quoted } from '../core/text.ts';
import { branchNameOf, FETCH } from './branch.ts';
import type { Git } from './command.ts';
import type { Repository } from './repository.ts';
import { commitTree } from './trees.ts';

/** Where a run's two refs stand in the remote. */
export interface RemoteRefs {
  state?: string;
  branch?: string;
}

const STATE_FILE = 'run.json';
const STATE_REF = /^refs\/loopctl\/([^/]+)\/state$/;
const MOST_STATE_BYTES = 64 * 1024 * 1024;
// The user's push settings must not take tags or submodules along.
const PUSH = ['push', '--quiet', '--atomic', '--no-follow-tags', '--recurse-submodules=no', '--no-signed'];
const LOOK_TIMEOUT_MS = 60_000;

/** A git remote, of which loopctl writes two refs for each run: its branch and its state. */
export class GitRemote {
  readonly name: string;
  readonly #repository: Repository;
  readonly #git: Git;

  static async open(repository: Repository, name: string): Promise<GitRemote> {
    const names = (await repository.git.text(['remote'])).split('\n');
    if (name !== '' && !name.startsWith('-') && names.includes(name)) return new GitRemote(repository, name);
    throw new UsageError(
      `This repository has no remote named ${quoted(name.replace(/\/\/.*@/, '//'))}.`,
      `Name one that \`git remote\` lists, or add it: ${commandLine('git', 'remote', 'add', 'NAME', 'URL')}`,
    );
  }

  private constructor(repository: Repository, name: string) {
    this.name = name;
    this.#repository = repository;
    this.#git = repository.git.with({ GIT_TERMINAL_PROMPT: '0' });
  }

  async runNames(): Promise<string[]> {
    return [...(await this.#list(stateRefOf('*'))).keys()].flatMap((ref) => STATE_REF.exec(ref)?.[1] ?? []);
  }

  /** Fetches both refs' objects. No local ref moves, so any number of processes may do this at once. */
  async look(run: string): Promise<RemoteRefs> {
    const listed = await this.#list(stateRefOf(run), branchRefOf(run));
    const refs = { state: listed.get(stateRefOf(run)), branch: listed.get(branchRefOf(run)) };
    const commits = Object.values(refs).filter((commit) => commit !== undefined);
    // Git goes to the remote only for objects that it lacks.
    if (commits.length > 0) await this.#reach([...FETCH, '--no-prune', this.name, ...commits]);
    return refs;
  }

  async readState(commit: string): Promise<string> {
    const blob = `${commit}:${STATE_FILE}`;
    const size = Number(await this.#git.ask(['cat-file', '-s', blob]));
    return size <= MOST_STATE_BYTES ? this.#git.text(['cat-file', 'blob', blob]) : '';
  }

  /** Its parents are the commits that the run needs, which so travel with it. Earlier states are not kept. */
  async commitState(text: string, commits: string[]): Promise<string> {
    const blob = await this.#git.text(['hash-object', '-w', '--stdin'], { input: text });
    const tree = await this.#git.text(['mktree'], { input: `100644 blob ${blob}\t${STATE_FILE}\n` });
    return commitTree(await this.#repository.committer(), tree, commits, 'State of a loopctl run\n');
  }

  /** Moves both refs or neither, and only if they still stand at `from`. */
  async swap(run: string, from: RemoteRefs, to: RemoteRefs): Promise<void> {
    const moves = [
      { ref: stateRefOf(run), old: from.state, wanted: to.state },
      { ref: branchRefOf(run), old: from.branch, wanted: to.branch },
    ].filter(({ old, wanted }) => old !== wanted);
    if (moves.length === 0) return;
    // Git LFS would upload from a hook, and none runs for loopctl.
    if (to.branch && to.branch !== from.branch) await this.#transferLargeFiles('push', to.branch);
    const conditions = moves.map(({ ref, old }) => `--force-with-lease=${ref}:${old ?? ''}`);
    await this.#reach([...PUSH, ...conditions, this.name, ...moves.map(({ ref, wanted }) => `${wanted ?? ''}:${ref}`)]);
  }

  /** A workspace takes its Git LFS files from this clone. */
  fetchLargeFiles(commit: string): Promise<void> {
    return this.#transferLargeFiles('fetch', commit);
  }

  async #transferLargeFiles(direction: 'push' | 'fetch', commit: string): Promise<void> {
    if (!(await this.#git.ask(['config', 'filter.lfs.clean']))) return;
    const inUse = await this.#git.ask(['grep', '-l', 'filter=lfs', commit, '--', ':(glob)**/.gitattributes']);
    if (inUse) await this.#reach(['lfs', direction, this.name, commit]);
  }

  async #list(...patterns: string[]): Promise<Map<string, string>> {
    const listing = await this.#reach(['ls-remote', '--refs', this.name, ...patterns], LOOK_TIMEOUT_MS);
    return new Map([...listing.matchAll(/^(\w+)\t(.+)$/gm)].map(([, commit = '', ref = '']) => [ref, commit]));
  }

  async #reach(args: string[], timeoutMs?: number): Promise<string> {
    const { code, stdout, stderr } = await this.#git.attempt(args, { timeoutMs });
    if (code === 0) return stdout.toString();
    throw new EnvironmentError(
      `The remote ${this.name} could not be read or written: ${oneLine(stderr.replace(/\/\/[^/\s]*@/g, '//'), 600)}`,
      'Nothing is lost. Check that git can fetch from it and push to it without a prompt, then try again.',
    );
  }
}

export function stateRefOf(run: string): string {
  return `refs/loopctl/${run}/state`;
}

function branchRefOf(run: string): string {
  return `refs/heads/${branchNameOf(run)}`;
}

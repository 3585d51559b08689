import fs from 'node:fs';
import { join } from 'node:path';
import { codeOf } from '../core/errors.ts';
import { readIfPresent } from '../system/durable-file.ts';
import { readHostileFile, removeTree } from '../system/hostile-files.ts';
import type { GitStore } from './store.ts';
import { configText } from './store-setup.ts';

const REFLOG_BYTES = 100_000;
const MOST_SUBJECTS = 20;
const FOR_THE_AGENT = configText([
  ['core.untrackedCache', 'false'],
  ['core.splitIndex', 'false'],
  ['core.fsync', 'none'],
  ['lfs.storage', 'lfs'],
]);

/** A .git for the agent to use as it likes. loopctl never runs git with it. */
export class AgentGit {
  readonly #store: GitStore;
  readonly #tree: string;
  readonly #directory: string;
  /** The git directory that has the workspace's real index. */
  readonly #source: string;
  #isUntouched = false;

  constructor(store: GitStore, tree: string, source: string) {
    this.#store = store;
    this.#tree = tree;
    this.#directory = join(tree, '.git');
    this.#source = source;
  }

  willChange(): void {
    this.#isUntouched = false;
  }

  /** Throws away what the agent did to it. This is the slow part, and needs no commit. */
  renew(): void {
    if (this.#isUntouched) return;
    removeTree(this.#directory);
    for (const folder of ['refs/heads/loop', 'objects/info', 'info']) {
      fs.mkdirSync(join(this.#directory, folder), { recursive: true });
    }
    this.#write('HEAD', `ref: refs/heads/${this.#store.run.branch}\n`);
    this.#write('objects/info/alternates', `${join(this.#store.gitDirectory, 'objects')}\n`);
    this.#write('config', `${this.#fromStore('config')}${FOR_THE_AGENT}`);
    this.#copySharedIndexes();
    this.#isUntouched = true;
  }

  pointAt(commit: string): void {
    this.renew();
    this.#write(`refs/heads/${this.#store.run.branch}`, `${commit}\n`);
    this.#write(
      'info/exclude',
      `${this.#fromStore('info/exclude')}${readIfPresent(join(this.#source, 'excludes')) ?? ''}`,
    );
    this.#write('shallow', this.#fromStore('shallow'));
    this.#copySharedIndexes();
    this.#copy('index');
  }

  commitSubjects(): string[] {
    const reflog = readHostileFile(this.#tree, '.git/logs/HEAD', REFLOG_BYTES)?.toString() ?? '';
    const subjects = [...reflog.matchAll(/\tcommit(?: \(\w+\))?: (.{1,200})/g)].map((match) => match[1] ?? '');
    return [...new Set(subjects)].slice(0, MOST_SUBJECTS);
  }

  #copySharedIndexes(): void {
    for (const name of fs.readdirSync(this.#source).filter((file) => file.startsWith('sharedindex.'))) {
      if (!fs.existsSync(join(this.#directory, name))) this.#copy(name);
    }
  }

  #copy(name: string): void {
    try {
      fs.copyFileSync(join(this.#source, name), join(this.#directory, name), fs.constants.COPYFILE_FICLONE);
    } catch (error) {
      // A git that is at work may just have replaced a shared index.
      if (codeOf(error) !== 'ENOENT') throw error;
    }
  }

  #write(path: string, content: string): void {
    if (content.length > 0) fs.writeFileSync(join(this.#directory, path), content);
  }

  #fromStore(path: string): string {
    return readIfPresent(join(this.#store.gitDirectory, path))?.toString() ?? '';
  }
}

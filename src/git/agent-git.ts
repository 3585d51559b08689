import fs from 'node:fs';
import { join } from 'node:path';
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
export function writeAgentGit(store: GitStore, tree: string, indexDirectory: string, commit: string): void {
  const directory = join(tree, '.git');
  const fromStore = (path: string) => readIfPresent(join(store.gitDirectory, path)) ?? '';
  const files = {
    HEAD: `ref: refs/heads/${store.run.branch}\n`,
    [`refs/heads/${store.run.branch}`]: `${commit}\n`,
    'objects/info/alternates': `${join(store.gitDirectory, 'objects')}\n`,
    'info/exclude': `${fromStore('info/exclude')}${readIfPresent(join(indexDirectory, 'excludes')) ?? ''}`,
    config: `${fromStore('config')}${FOR_THE_AGENT}`,
    shallow: fromStore('shallow'),
  };
  removeTree(directory);
  for (const folder of ['refs/heads/loop', 'objects/info', 'info']) {
    fs.mkdirSync(join(directory, folder), { recursive: true });
  }
  for (const [path, content] of Object.entries(files)) {
    if (content.length > 0) fs.writeFileSync(join(directory, path), content);
  }
  for (const name of fs.readdirSync(indexDirectory).filter((file) => /^(index$|sharedindex\.)/.test(file))) {
    fs.copyFileSync(join(indexDirectory, name), join(directory, name), fs.constants.COPYFILE_FICLONE);
  }
}

export function agentCommitSubjects(tree: string): string[] {
  const reflog = readHostileFile(tree, '.git/logs/HEAD', REFLOG_BYTES)?.toString() ?? '';
  const subjects = [...reflog.matchAll(/\tcommit(?: \(\w+\))?: (.{1,200})/g)].map((match) => match[1] ?? '');
  return [...new Set(subjects)].slice(0, MOST_SUBJECTS);
}

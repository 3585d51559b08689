import { posix } from 'node:path';
import type { Revision } from '../core/events.ts';
import { START_FINGERPRINT } from '../core/fingerprint.ts';
import { pathMatcher } from '../core/globs.ts';
import type { FileEdit } from '../core/ports/git.ts';
import type { Repository } from './repository.ts';
import { commitTree, diffTrees, editTree, emptyTree } from './trees.ts';
import { type UncommittedFile, uncommittedFiles } from './uncommitted.ts';

export interface StartRequest {
  base: string;
  taskFiles: FileEdit[];
  /** Paths from the root that the task or the commands may mean. A folder ends in a slash. */
  mentioned: string[];
  includeUncommitted: boolean;
  /** `workspace.copy`. */
  copy: string[];
}

export interface Start {
  baseCommit: string | null;
  start: Revision;
  carried: string[];
  leftOut: string[];
}

const HOLDS_SECRETS = /^\.env(?!.*\.(example|sample|template)$)(\..+|rc)?$/;

/** The base, plus the uncommitted files that belong to the task. No ref points to it yet. */
export async function buildStart(repository: Repository, request: StartRequest): Promise<Start> {
  const [baseCommit, uncommitted, git] = await Promise.all([
    repository.tipOf(request.base),
    uncommittedFiles(repository.root),
    repository.committer(),
  ]);
  const isDependency = pathMatcher(request.copy);
  const isTaskFile = (path: string) => request.taskFiles.some((file) => file.path === path);
  const others = uncommitted.filter(({ path, isNew }) => !isTaskFile(path) && !(isNew && isDependency(path)));
  const eligible = others.filter(({ path }) => !path.endsWith('/') && !HOLDS_SECRETS.test(posix.basename(path)));
  const chosen = request.includeUncommitted ? eligible : await named(repository, eligible, request.mentioned);
  const paths = new Set(chosen.map(({ path }) => path));

  const baseTree = baseCommit ? await git.text(['rev-parse', `${baseCommit}^{tree}`]) : await emptyTree(git);
  const tree = await editTree(git, baseTree, request.taskFiles, [...paths]);
  const parents = baseCommit ? [baseCommit] : [];
  const isAsCommitted = baseCommit !== undefined && tree === baseTree;
  const message = `Start ${request.taskFiles[0]?.path} with its uncommitted files\n`;
  const commit = isAsCommitted ? baseCommit : await commitTree(git, tree, parents, message);
  return {
    baseCommit: baseCommit ?? null,
    start: { commit, tree, fingerprint: START_FINGERPRINT },
    carried: isAsCommitted ? [] : (await diffTrees(git, baseTree, tree)).changes.map(({ path }) => path),
    leftOut: others.map(({ path }) => path).filter((path) => !paths.has(path)),
  };
}

/** A folder counts only if git has none of it: "tests go in test/" does not name the user's drafts there. */
async function named(
  repository: Repository,
  files: UncommittedFile[],
  mentioned: string[],
): Promise<UncommittedFile[]> {
  const untracked = files.filter(({ isNew }) => isNew);
  const newFolders: string[] = [];
  for (const folder of mentioned.filter((path) => path.endsWith('/') && path !== './')) {
    if (!untracked.some(({ path }) => path.startsWith(folder))) continue;
    const tracked = await repository.git.list(['--literal-pathspecs', 'ls-files', '-z', '--', folder]);
    if (tracked.length === 0) newFolders.push(folder);
  }
  const exact = new Set(mentioned);
  return untracked.filter(({ path }) => exact.has(path) || newFolders.some((folder) => path.startsWith(folder)));
}

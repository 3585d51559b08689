import fs from 'node:fs';
import { join, resolve } from 'node:path';
import { UsageError } from '../core/errors.ts';
import type { RunEvent } from '../core/events.ts';
import { taskFilesOf } from '../core/state.ts';
import { commandLine, listOf } from '../core/text.ts';
import { type Git, joinWithNul } from './command.ts';
import type { Repository } from './repository.ts';
import {
  commitTree,
  diffTrees,
  editTree,
  emptyTree,
  entriesOf,
  mergeCommits,
  storeBlob,
  type TreeChange,
} from './trees.ts';
import { uncommittedFiles } from './uncommitted.ts';

export interface MergeRequest {
  run: RunEvent<'run-started'>;
  tip: string;
  squash: boolean;
  message: string;
  /** The user's copies of the task files, as the run last took them up. */
  takenUp: { path: string; bytes: Uint8Array }[];
}

/** Whether the run has already taken in this content of a path, so that nothing is lost by replacing it. */
type WasCarried = (path: string, blob: string | undefined) => boolean;

/** The blob that the checkout's index has for each path. */
type Staged = Map<string, string | undefined>;

const UNFINISHED = ['MERGE_HEAD', 'CHERRY_PICK_HEAD', 'REVERT_HEAD', 'rebase-merge', 'rebase-apply'];

/** Brings the run's work to its base, or changes nothing. After a crash it can be done again. */
export async function mergeRun(repository: Repository, request: MergeRequest): Promise<void> {
  const { run, tip, squash, message } = request;
  const git = await repository.committer();
  const [baseTip, checkout] = await Promise.all([repository.tipOf(run.base), repository.checkoutOf(run.base)]);
  if (!baseTip && run.baseCommit) {
    throw new UsageError(`The base branch ${run.base} is gone.`, `Merge ${run.branch} with git, where you want it.`);
  }
  await refuseIfBusy(git.with({}, checkout ?? repository.root));
  const wasCarried = await carriedContent(git, request);

  const isAhead = !baseTip || (await repository.isAncestor(baseTip, tip));
  const tree = isAhead ? `${tip}^{tree}` : await mergedTree(git, baseTip, request, wasCarried);
  const parents = [...(baseTip ? [baseTip] : []), ...(squash ? [] : [tip])];
  const merged = isAhead && !squash ? tip : await commitTree(git, tree, parents, message);
  if (checkout) {
    const { changes } = await diffTrees(git, baseTip ?? (await emptyTree(git)), merged);
    const inCheckout = git.with({}, checkout);
    const staged = await stagedBlobs(inCheckout);
    refuseToOverwrite(await pathsAtRisk(inCheckout, changes, staged, wasCarried), run);
    await updateCheckout(inCheckout, changes, staged, merged);
  }
  await git.text(['update-ref', '-m', `loopctl: merge ${run.branch}`, `refs/heads/${run.base}`, merged, baseTip ?? '']);
}

async function refuseIfBusy(git: Git): Promise<void> {
  const directory = resolve(git.directory, await git.text(['rev-parse', '--git-dir']));
  if (!UNFINISHED.some((name) => fs.existsSync(join(directory, name)))) return;
  throw new UsageError(`A merge or rebase is under way in ${git.directory}.`, 'Finish or abort it first.');
}

async function carriedContent(git: Git, { run, takenUp }: MergeRequest): Promise<WasCarried> {
  const atStart = await entriesOf(git, run.start.commit, run.carried);
  const carried = new Set(run.carried.map((path) => `${atStart.get(path)?.id} ${path}`));
  for (const { path, bytes } of takenUp) carried.add(`${await storeBlob(git, path, bytes)} ${path}`);
  return (path, blob) => carried.has(`${blob} ${path}`);
}

async function mergedTree(git: Git, baseTip: string, { run, tip, squash }: MergeRequest, wasCarried: WasCarried) {
  const { tree, conflicts } = await mergeCommits(git, baseTip, tip);
  if (conflicts.length === 0) return tree;
  // The user may since have committed a file just as the run carried it in.
  const onBase = await entriesOf(git, baseTip);
  const real = conflicts.filter((path) => !wasCarried(path, onBase.get(path)?.id));
  if (real.length > 0) {
    const untracked = run.carried.filter((path) => !onBase.has(path));
    const first = untracked.length > 0 ? `Move your untracked ${listOf(untracked, 20)} out of git's way. ` : '';
    const byHand = commandLine('git', 'merge', ...(squash ? ['--squash'] : []), run.branch);
    // A squash with its conflicts resolved cannot be told from other work.
    const last = squash
      ? `\nOnce that is committed, close the run: ${commandLine('loopctl', 'discard', run.task)}`
      : '';
    throw new UsageError(
      `${run.branch} conflicts with ${run.base} in ${listOf(real, 20)}. Nothing was changed.`,
      `${first}Resolve it by hand, on ${run.base}: ${byHand}${last}`,
    );
  }
  const theirs = conflicts.map((path) => ({ path, asIn: tip }));
  return editTree(git, tree, theirs);
}

async function pathsAtRisk(git: Git, changes: TreeChange[], staged: Staged, wasCarried: WasCarried): Promise<string[]> {
  const dirty = new Set((await uncommittedFiles(git.directory)).map(({ path }) => path));
  const deleted = new Set(changes.filter(({ after }) => !after).map(({ path }) => path));
  const atRisk: string[] = [];
  for (const { path, before, after } of changes) {
    // A new path is looked at whatever the status says, since an ignored file may be there.
    if (before && !dirty.has(path)) continue;
    const isKnown = (blob?: string) => blob === before?.id || blob === after?.id || wasCarried(path, blob);
    if (!isKnown(staged.get(path)) || !isKnown(await blobOnDisk(git, path, deleted))) atRisk.push(path);
  }
  return atRisk;
}

function refuseToOverwrite(atRisk: string[], run: MergeRequest['run']): void {
  if (atRisk.length === 0) return;
  const isTheTask = atRisk.every((path) => taskFilesOf(run).includes(path));
  const first = isTheTask
    ? `Let the run take them up with \`${commandLine('loopctl', 'run', run.task)}\``
    : 'Commit, stash or move them';
  throw new UsageError(
    `Merging would overwrite your uncommitted changes to ${listOf(atRisk, 20)}. Nothing was changed.`,
    `${first}, then merge again.`,
  );
}

async function updateCheckout(git: Git, changes: TreeChange[], staged: Staged, merged: string): Promise<void> {
  const paths = changes.filter(({ path, after }) => after || staged.has(path)).map(({ path }) => path);
  if (paths.length === 0) return;
  const restore = ['restore', `--source=${merged}`, '--staged', '--worktree', '--ignore-skip-worktree-bits'];
  await git.text(['--literal-pathspecs', ...restore, '--pathspec-from-file=-', '--pathspec-file-nul'], {
    input: joinWithNul(paths),
  });
}

async function stagedBlobs(git: Git): Promise<Staged> {
  const lines = await git.list(['ls-files', '--stage', '-z']);
  return new Map(lines.map((line) => [line.slice(line.indexOf('\t') + 1), line.split(' ')[1]]));
}

/** Undefined if the way is clear. What is in the way and is no file gives an id that matches nothing. */
async function blobOnDisk(git: Git, path: string, deleted: Set<string>): Promise<string | undefined> {
  const names = path.split('/');
  for (let depth = 1; depth <= names.length; depth += 1) {
    const part = names.slice(0, depth).join('/');
    const file = join(git.directory, part);
    const stats = fs.lstatSync(file, { throwIfNoEntry: false });
    if (!stats) return undefined;
    if (stats.isDirectory()) continue;
    if (part !== path) return deleted.has(part) ? undefined : 'in the way';
    if (stats.isSymbolicLink()) return git.text(['hash-object', '--stdin'], { input: fs.readlinkSync(file) });
    return git.text(['hash-object', '--', path]);
  }
  const inside = await git.list(['--literal-pathspecs', 'ls-files', '-z', '--cached', '--others', '--', path]);
  return inside.every((file) => deleted.has(file)) ? undefined : 'in the way';
}

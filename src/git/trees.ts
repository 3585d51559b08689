import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { DiffStat } from '../core/events.ts';
import type { FileChange, FileEdit } from '../core/ports/git.ts';
import { type Git, gitFailure, joinWithNul, splitAtNul } from './command.ts';

// Plumbing on trees and commits. None of it touches a checkout or its index.

export interface TreeEntry {
  mode: string;
  id: string;
}

export interface TreeChange extends FileChange {
  before?: TreeEntry;
  after?: TreeEntry;
}

const ABSENT = '000000';
const MOST_ARGUMENTS = 100;

export async function diffTrees(
  git: Git,
  from: string,
  to: string,
): Promise<{ changes: TreeChange[]; stat: DiffStat }> {
  const fields = await git.list(['diff-tree', '-r', '-z', '--no-renames', '--raw', '--numstat', from, to]);
  const changes: TreeChange[] = [];
  let position = 0;
  for (; fields[position]?.startsWith(':'); position += 2) {
    const [oldMode = '', newMode = '', oldId = '', newId = ''] = String(fields[position]).slice(1).split(' ');
    const before = oldMode === ABSENT ? undefined : { mode: oldMode, id: oldId };
    const after = newMode === ABSENT ? undefined : { mode: newMode, id: newId };
    const kind = before && after ? 'modified' : after ? 'added' : 'deleted';
    changes.push({ path: String(fields[position + 1]), kind, before, after });
  }
  const counts = fields.slice(position).map((line) => line.split('\t').map(Number));
  const total = (column: number) => counts.reduce((sum, row) => sum + (row[column] || 0), 0);
  return { changes, stat: { files: changes.length, insertions: total(0), deletions: total(1) } };
}

export function pathsIn(git: Git, tree: string): Promise<string[]> {
  return git.list(['ls-tree', '-r', '-z', '--full-tree', '--name-only', tree]);
}

/** Those at `paths` at least. Asking for a few is much quicker in a large tree. */
export async function entriesOf(git: Git, tree: string, paths?: string[]): Promise<Map<string, TreeEntry>> {
  if (paths?.length === 0) return new Map();
  const only = paths && paths.length <= MOST_ARGUMENTS ? paths : [];
  const lines = await git.list(['--literal-pathspecs', 'ls-tree', '-r', '-z', '--full-tree', tree, '--', ...only]);
  return new Map(
    lines.map((line) => {
      const tab = line.indexOf('\t');
      const [mode = '', , id = ''] = line.slice(0, tab).split(' ');
      return [line.slice(tab + 1), { mode, id }];
    }),
  );
}

/** As it would be checked out, with the line endings of a working file. */
export async function readFileAt(git: Git, commit: string, path: string): Promise<Buffer | undefined> {
  const { code, stdout } = await git.attempt(['cat-file', '--filters', `${commit}:${path}`]);
  return code === 0 ? stdout : undefined;
}

export function storeBlob(git: Git, path: string, bytes: Uint8Array): Promise<string> {
  return git.text(['hash-object', '-w', '--stdin', `--path=${path}`], { input: bytes });
}

export function emptyTree(git: Git): Promise<string> {
  return git.text(['mktree'], { input: '' });
}

/** `tree` with the edits, and with `fromDisk` as those paths are in the working files. */
export async function editTree(git: Git, tree: string, edits: FileEdit[], fromDisk: string[] = []): Promise<string> {
  const sources = new Map<string, Map<string, TreeEntry>>();
  const paths = edits.map(({ path }) => path);
  const lines: string[] = [];
  for (const edit of edits) {
    const source = 'asIn' in edit ? edit.asIn : tree;
    if (!sources.has(source)) sources.set(source, await entriesOf(git, source, paths));
    let entry = sources.get(source)?.get(edit.path);
    if ('bytes' in edit) {
      entry = {
        mode: entry?.mode === '100755' ? entry.mode : '100644',
        id: await storeBlob(git, edit.path, edit.bytes),
      };
    }
    lines.push(`${entry?.mode ?? 0} ${entry?.id ?? '0'.repeat(tree.length)}\t${edit.path}`);
  }

  const index = join(tmpdir(), `loopctl-index-${randomUUID()}`);
  const scratch = git.with({ GIT_INDEX_FILE: index });
  const unsplit = ['-c', 'core.splitIndex=false', '-c', 'core.sparseCheckout=false'];
  const update = (args: string[], entries: string[]) =>
    scratch.text([...unsplit, 'update-index', '-z', '--add', '--replace', ...args], { input: joinWithNul(entries) });
  try {
    await scratch.text([...unsplit, 'read-tree', tree]);
    if (fromDisk.length > 0) await update(['--remove', '--stdin'], fromDisk);
    await update(['--index-info'], lines);
    return await scratch.text([...unsplit, 'write-tree']);
  } finally {
    fs.rmSync(index, { force: true });
  }
}

export function commitTree(git: Git, tree: string, parents: string[], message: string): Promise<string> {
  return git.text(['commit-tree', tree, ...parents.flatMap((parent) => ['-p', parent])], { input: message });
}

/** Where there are conflicts, the tree holds their markers. */
export async function mergeCommits(
  git: Git,
  ours: string,
  theirs: string,
): Promise<{ tree: string; conflicts: string[] }> {
  const flags = ['--write-tree', '-z', '--name-only', '--no-messages', '--allow-unrelated-histories'];
  const args = ['merge-tree', ...flags, ours, theirs];
  const result = await git.attempt(args);
  const [tree, ...conflicts] = splitAtNul(result.stdout.toString());
  if (!tree) throw gitFailure(args, result);
  // Some conflicts, such as a folder renamed two ways, belong to no one file.
  return { tree, conflicts: result.code !== 0 && conflicts.length === 0 ? ['.'] : conflicts };
}

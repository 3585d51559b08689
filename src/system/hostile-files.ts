import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { dirname, join } from 'node:path';

// For folders that an agent could write. Its processes are gone by the time these run, so nothing races them.

/** Undefined unless `path` is a regular file that is reached without a link. Reads at most `maxBytes`. */
export function readHostileFile(root: string, path: string, maxBytes: number): Buffer | undefined {
  const file = join(root, path);
  if (!isReachedWithoutLinks(root, path)) return undefined;
  try {
    const stats = fs.lstatSync(file);
    if (!stats.isFile()) return undefined;
    const descriptor = fs.openSync(file, fs.constants.O_RDONLY | fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK);
    const buffer = Buffer.alloc(Math.min(stats.size, maxBytes));
    const length = fs.readSync(descriptor, buffer);
    fs.closeSync(descriptor);
    return buffer.subarray(0, length);
  } catch {
    return undefined;
  }
}

/** Replaces whatever is at `path`, or in the way of it, and follows no link. */
export function writeHostileFile(root: string, path: string, content: Uint8Array | string, mode = 0o644): void {
  for (const parent of parentsOf(root, path)) {
    if (isRealDirectory(parent)) continue;
    removeTree(parent);
    fs.mkdirSync(parent);
  }
  removeTree(join(root, path));
  fs.writeFileSync(join(root, path), content, { flag: 'wx', mode });
}

export function removeHostilePath(root: string, path: string): void {
  if (isReachedWithoutLinks(root, path)) removeTree(join(root, path));
}

/** Whether every folder above `path` is a real one. `create` makes those that are missing. */
export function isReachedWithoutLinks(root: string, path: string, { create = false } = {}): boolean {
  return parentsOf(root, path).every((parent) => {
    if (create && !fs.lstatSync(parent, { throwIfNoEntry: false })) fs.mkdirSync(parent);
    return isRealDirectory(parent);
  });
}

export function emptyDirectory(directory: string): void {
  fs.mkdirSync(directory, { recursive: true });
  fs.chmodSync(directory, 0o700);
  for (const entry of fs.readdirSync(directory)) removeTree(join(directory, entry));
}

/** As `rm -rf`, and also where folders were made read-only, as Go's module cache is. */
export function removeTree(path: string): void {
  try {
    fs.rmSync(path, { recursive: true, force: true });
  } catch {
    makeWritable(dirname(path), false);
    makeWritable(path, true);
    fs.rmSync(path, { recursive: true, force: true });
  }
}

/** As `emptyDirectory`. Over many files, `find` takes a fraction of Node's time; Node deals with what it leaves. */
export function emptyLargeDirectory(directory: string): void {
  if (isRealDirectory(directory)) spawnSync('find', [directory, '-mindepth', '1', '-delete'], { stdio: 'ignore' });
  emptyDirectory(directory);
}

function makeWritable(directory: string, recursive: boolean): void {
  if (!isRealDirectory(directory)) return;
  const { mode } = fs.lstatSync(directory);
  // A parent such as /tmp is not ours to change.
  if ((mode & 0o700) !== 0o700) fs.chmodSync(directory, mode | 0o700);
  if (!recursive) return;
  for (const entry of fs.readdirSync(directory)) makeWritable(join(directory, entry), true);
}

export function isRealDirectory(path: string): boolean {
  try {
    return fs.lstatSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
  } catch {
    return false;
  }
}

function parentsOf(root: string, path: string): string[] {
  const folders = path.split('/').filter(Boolean).slice(0, -1);
  return folders.map((_, index) => join(root, ...folders.slice(0, index + 1)));
}

import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { EnvironmentError } from '../core/errors.ts';
import { pathMatcher } from '../core/globs.ts';
import { isReachedWithoutLinks, isRealDirectory, removeTree } from '../system/hostile-files.ts';
import { runProgram } from '../system/program.ts';
import type { Git } from './command.ts';
import { entriesOf } from './trees.ts';

// Copies and never hard links, through which the agent could change the user's files.
const COPY_FLAGS = process.platform === 'darwin' ? ['-a'] : ['-a', '--reflink=auto'];
const SUBMODULE_MODE = '160000';

/** The untracked paths in the work tree of `git` that `workspace.copy` names. */
export async function findDependencies(git: Git, globs: string[]): Promise<string[]> {
  if (globs.length === 0) return [];
  const listed = await git.list(['ls-files', '--others', '--directory', '-z']);
  const untracked = listed.map((path) => path.replace(/\/$/, ''));
  // Git does not look into an untracked folder, where a path that is spelt out may lie.
  const speltOut = globs.filter(
    (glob) => untracked.some((folder) => glob.startsWith(`${folder}/`)) && fs.existsSync(join(git.directory, glob)),
  );
  return [...untracked.filter(pathMatcher(globs)), ...speltOut.map((path) => path.replace(/\/$/, ''))];
}

export function isVirtualEnvironment(root: string, path: string): boolean {
  return fs.existsSync(join(root, path, 'pyvenv.cfg'));
}

export async function copyDependencies(paths: string[], source: string, tree: string, { followLink = false }) {
  for (const path of paths) {
    if (!isReachedWithoutLinks(source, path) || !isReachedWithoutLinks(tree, path, { create: true })) continue;
    const from = join(source, path);
    const target = join(tree, path);
    removeTree(target);
    const original = followLink && fs.existsSync(from) ? fs.realpathSync(from) : from;
    const { code, stderr } = await runProgram('cp', [...COPY_FLAGS, original, target]);
    if (code === 0) continue;
    throw new EnvironmentError(
      `${path} could not be copied: ${stderr}`,
      'Mend that, or take it out of workspace.copy.',
    );
  }
}

/** Each submodule's tracked files, as the user has them checked out. */
export async function copySubmodules(checkout: Git, store: Git, commit: string, tree: string): Promise<void> {
  if (!fs.existsSync(join(tree, '.gitmodules'))) return;
  for (const [folder, { mode }] of await entriesOf(store, commit)) {
    const source = join(checkout.directory, folder);
    if (mode !== SUBMODULE_MODE || !fs.existsSync(join(source, '.git'))) continue;
    for (const path of await checkout.with({}, source).list(['ls-files', '-z', '--recurse-submodules'])) {
      const [from, to] = [join(source, path), join(tree, folder, path)];
      if (!fs.existsSync(from) || isRealDirectory(from)) continue;
      fs.mkdirSync(dirname(to), { recursive: true });
      fs.cpSync(from, to, { verbatimSymlinks: true });
    }
  }
}

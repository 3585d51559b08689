import chalk from 'chalk';
import { printable } from '../core/text.ts';
import { RunBranch } from '../git/branch.ts';
import type { Git } from '../git/command.ts';
import { emptyTree } from '../git/trees.ts';
import { storeOf } from './close.ts';
import { findRun, type RemoteOption } from './find-run.ts';
import { openProject } from './project.ts';
import { readState } from './run-status.ts';

/** All that `merge` would bring: the run's work, the files that it carried in, and the user's commits on its branch. */
export async function diff(
  task: string | undefined,
  { stat, remote }: { stat?: boolean } & RemoteOption,
): Promise<number> {
  const project = await openProject();
  const { run, tip, closed } = readState(await findRun(project, task, remote));
  const { repository } = project;
  const store = storeOf(project, run);
  // The store has the newest checkpoint a moment before the branch does.
  const isPublished = (await repository.commitOf(tip.commit)) !== undefined;
  const git = isPublished ? repository.git : store.git;
  const added =
    isPublished && !closed ? await new RunBranch(repository, run.name).withUserCommits(tip.commit) : undefined;
  const patch = await patchOf(git, run.baseCommit, added?.combined ?? tip.commit, { stat });
  process.stdout.write(process.stdout.isTTY ? forTheTerminal(patch) : patch);
  return 0;
}

export async function patchOf(git: Git, base: string | null, to: string, { stat = false } = {}): Promise<Buffer> {
  const from = base ?? (await emptyTree(git));
  return git.bytes(['diff-tree', '-r', '-M', '--no-ext-diff', '--no-textconv', stat ? '--stat' : '-p', from, to]);
}

export function forTheTerminal(patch: Buffer): string {
  return printable(patch.toString().replaceAll('\u001B', '\u241B'))
    .replace(/^(diff --git|\+\+\+|---) .*/gm, (line) => chalk.bold(line))
    .replace(/^@@.*/gm, (line) => chalk.cyan(line))
    .replace(/^\+.*/gm, (line) => chalk.green(line))
    .replace(/^-.*/gm, (line) => chalk.red(line));
}

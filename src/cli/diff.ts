import chalk from 'chalk';
import { printable } from '../core/text.ts';
import type { Git } from '../git/command.ts';
import { storeOf } from './close.ts';
import { findRun, type RemoteOption } from './find-run.ts';
import { openProject } from './project.ts';
import { readState } from './run-status.ts';

export async function diff(
  task: string | undefined,
  { stat, remote }: { stat?: boolean } & RemoteOption,
): Promise<number> {
  const project = await openProject();
  const { run, tip } = readState(await findRun(project, task, remote));
  const store = storeOf(project, run);
  // The store has the newest checkpoint a moment before the branch does.
  const git = (await project.repository.commitOf(tip.commit)) ? project.repository.git : store.git;
  const patch = await patchOf(git, run.start.commit, tip.commit, { stat });
  process.stdout.write(process.stdout.isTTY ? forTheTerminal(patch) : patch);
  return 0;
}

export function patchOf(git: Git, from: string, to: string, { stat = false } = {}): Promise<Buffer> {
  return git.bytes(['diff-tree', '-r', '-M', '--no-ext-diff', '--no-textconv', stat ? '--stat' : '-p', from, to]);
}

export function forTheTerminal(patch: Buffer): string {
  return printable(patch.toString().replaceAll('\u001B', '\u241B'))
    .replace(/^(diff --git|\+\+\+|---) .*/gm, (line) => chalk.bold(line))
    .replace(/^@@.*/gm, (line) => chalk.cyan(line))
    .replace(/^\+.*/gm, (line) => chalk.green(line))
    .replace(/^-.*/gm, (line) => chalk.red(line));
}

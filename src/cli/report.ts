import fs from 'node:fs';
import { resolve } from 'node:path';
import { messageOf, UsageError } from '../core/errors.ts';
import type { RunState } from '../core/state.ts';
import { oneLine } from '../core/text.ts';
import { patchesBetween } from '../git/patches.ts';
import { readTemplate } from '../system/package.ts';
import { isSaved } from '../view/iteration.ts';
import { reportPage } from '../view/report/page.ts';
import { findRun, type RemoteOption } from './find-run.ts';
import { openProject, type Project } from './project.ts';
import { readReplay, readStatus } from './run-status.ts';

const MOST_FILES_IN_A_DIFF = 300;

/** With no file to write, the page goes to stdout. */
export async function report(
  task: string | undefined,
  { output, remote }: { output?: string } & RemoteOption,
): Promise<number> {
  if (output === undefined && process.stdout.isTTY) {
    throw new UsageError('A report is an HTML page, and needs a file.', 'Add --output report.html');
  }
  const project = await openProject();
  const run = await findRun(project, task, remote);
  const { events, state } = readReplay(run);
  const [status, patches] = await Promise.all([readStatus(project, run, state), readPatches(project, state)]);
  const page = reportPage({ events, state, status, patches }, (name) => readTemplate(`report/${name}`));
  if (output === undefined) process.stdout.write(page);
  else save(output, page);
  return 0;
}

async function readPatches({ repository }: Project, state: RunState): Promise<Map<number, string>> {
  const iterations = [...state.iterations.values()]
    .filter(isSaved)
    .filter(({ checkpoint }) => checkpoint.stat.files <= MOST_FILES_IN_A_DIFF);
  const pairs = iterations.map(({ started, checkpoint }) => ({ from: started.from.tree, to: checkpoint.result.tree }));
  const patches = await patchesBetween(repository.git, pairs);
  return new Map(iterations.map(({ number }, index) => [number, patches[index] ?? '']));
}

function save(output: string, page: string): void {
  if (!/\.html?$/i.test(output) && fs.statSync(output, { throwIfNoEntry: false })?.isFile()) {
    throw new UsageError(`${output} exists, and is no HTML file.`, 'Give --output another path, such as report.html.');
  }
  try {
    fs.writeFileSync(output, page);
  } catch (error) {
    throw new UsageError(`The report could not be written: ${messageOf(error)}.`, 'Give --output another path.');
  }
  console.error(`Wrote ${oneLine(resolve(output), 1000)}`);
}

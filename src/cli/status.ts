import { createPrinter } from '../view/printer.ts';
import { runListRows, runRows } from '../view/runs.ts';
import { type RemoteOption, refreshRuns } from './find-run.ts';
import { locateRun, openProject, type Project, type RunLocation } from './project.ts';
import { readStatus } from './run-status.ts';

export async function status(
  task: string | undefined,
  { json, remote }: { json?: boolean } & RemoteOption,
): Promise<number> {
  const project = await openProject();
  await refreshRuns(project, task, remote);
  const runs = task === undefined ? allRuns(project) : [locateRun(project, task)];
  const statuses = await Promise.all(runs.map((run) => readStatus(project, run)));
  const names = runs.map(({ name }) => name);
  const landed = names.filter((name, index) => statuses[index]?.closed && project.catalogue.hasOpenRun(name));
  if (landed.length > 0) await (await import('./close.ts')).closeLandedRuns(project, landed);
  const [first, ...others] = statuses;
  if (json) {
    console.log(JSON.stringify(task === undefined ? statuses : first));
    return 0;
  }
  const { print, style } = await createPrinter(process.stdout);
  if (!first) print([{ text: 'This repository has no run. Start one: loopctl run task.md' }]);
  else print(others.length === 0 ? runRows(first, style) : runListRows(statuses, style));
  return 0;
}

function allRuns({ catalogue }: Project): RunLocation[] {
  return catalogue.names().flatMap((name) => {
    const directory = catalogue.latestRunDirectory(name);
    return directory ? [{ name, directory }] : [];
  });
}

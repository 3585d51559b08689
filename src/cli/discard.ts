import { closeRun } from './close.ts';
import { findRun, type RemoteOption } from './find-run.ts';
import { holdRun, say } from './hold.ts';
import { openProject } from './project.ts';

export async function discard(task: string | undefined, { remote }: RemoteOption): Promise<number> {
  const project = await openProject();
  return holdRun(project, await findRun(project, task, remote), async (journal) => {
    say(`Discarded the run of ${journal.state.run.task}.`, ...(await closeRun(project, journal, 'discarded')));
  });
}

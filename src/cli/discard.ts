import { closeRun } from './close.ts';
import { holdRun, say } from './hold.ts';
import { locateRun, openProject } from './project.ts';

export async function discard(task: string | undefined): Promise<number> {
  const project = await openProject();
  return holdRun(project, locateRun(project, task), async (journal) => {
    say(`Discarded the run of ${journal.state.run.task}.`, ...(await closeRun(project, journal, 'discarded')));
  });
}

import { commandFor } from '../core/situation.ts';
import { FileInbox } from '../journal/inbox.ts';
import { findRun, postToRun, type RemoteOption } from './find-run.ts';
import { holdRun, openRunDirectory, say } from './hold.ts';
import { openProject } from './project.ts';
import { isRunHeld } from './remote/link.ts';

export async function stop(
  task: string | undefined,
  { now = false, remote }: { now?: boolean } & RemoteOption,
): Promise<number> {
  const project = await openProject();
  const run = await findRun(project, task, remote);
  const directory = openRunDirectory(project, run);
  const inbox = new FileInbox(directory);
  if (await isRunHeld(directory)) {
    await postToRun(project, run.name, { type: 'stop', now });
    say(now ? 'Stopping now. The work so far is kept.' : 'The run will stop after this iteration.');
    return 0;
  }
  return holdRun(project, run, async (journal) => {
    const { state } = journal;
    // After a crash, the next process has work to save before it stops.
    if (state.active || !state.lastEnding) inbox.post({ type: 'stop', now: false });
    else {
      const reason = 'A person stopped the run.';
      const ending = state.ending ?? { outcome: 'interrupted', reason, next: commandFor(state, 'resume') };
      journal.record({ ...ending, type: 'ended', stopped: true });
    }
    say(`Nothing is at work, and the run will stay stopped until: ${commandFor(state, 'resume')}`);
  });
}

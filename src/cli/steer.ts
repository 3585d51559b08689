import { UsageError } from '../core/errors.ts';
import { commandLine } from '../core/text.ts';
import { FileInbox } from '../journal/inbox.ts';
import { isRunLocked } from '../journal/run-lock.ts';
import { openRunDirectory, say } from './hold.ts';
import { locateRun, openProject } from './project.ts';

export async function steer(task: string | undefined, { message }: { message: string }): Promise<number> {
  if (message.trim() === '') throw new UsageError('The message is empty.', 'Give --message some text.');
  const project = await openProject();
  const run = locateRun(project, task);
  const directory = openRunDirectory(project, run);
  new FileInbox(directory).post({ type: 'steer', text: message.trim() });
  const resume = commandLine('loopctl', 'resume', project.catalogue.taskOf(run.name) ?? '');
  say((await isRunLocked(directory)) ? 'The next iteration will be told.' : `Saved for the next iteration: ${resume}`);
  return 0;
}

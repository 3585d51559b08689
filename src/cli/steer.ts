import { UsageError } from '../core/errors.ts';
import { commandLine } from '../core/text.ts';
import { findRun, postToRun, type RemoteOption } from './find-run.ts';
import { openRunDirectory, say } from './hold.ts';
import { openProject } from './project.ts';
import { isRunHeld } from './remote/link.ts';

export async function steer(
  task: string | undefined,
  { message, remote }: { message: string } & RemoteOption,
): Promise<number> {
  if (message.trim() === '') throw new UsageError('The message is empty.', 'Give --message some text.');
  const project = await openProject();
  const run = await findRun(project, task, remote);
  const directory = openRunDirectory(project, run);
  await postToRun(project, run.name, { type: 'steer', text: message.trim() });
  const resume = commandLine('loopctl', 'resume', project.catalogue.taskOf(run.name) ?? '');
  say((await isRunHeld(directory)) ? 'The next iteration will be told.' : `Saved for the next iteration: ${resume}`);
  return 0;
}

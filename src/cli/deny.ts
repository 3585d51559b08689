import type { Journal } from '../core/ports/journal.ts';
import { commandFor } from '../core/situation.ts';
import { findRun, type RemoteOption } from './find-run.ts';
import { holdRun, say } from './hold.ts';
import { openProject } from './project.ts';
import { settle, settleIfStarted } from './request.ts';

export const MAY_HAVE_RUN =
  'That command was approved before, and may have run: loopctl died before it learnt the result.';

export async function deny(
  task: string | undefined,
  { message, remote }: { message?: string } & RemoteOption,
): Promise<number> {
  const project = await openProject();
  return holdRun(project, await findRun(project, task, remote), async (journal) => {
    if (settleIfStarted(journal)) return say(MAY_HAVE_RUN);
    recordDenial(journal, message);
    say(`Denied. The agent will be told: ${commandFor(journal.state, 'resume')}`);
  });
}

export function recordDenial(journal: Journal, reason?: string): void {
  settle(journal, { verdict: 'denied' }, `was denied by the user. Do not ask again.${reason ? ` ${reason}` : ''}`);
}

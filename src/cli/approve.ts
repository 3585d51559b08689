import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { UsageError } from '../core/errors.ts';
import { EXIT_CODES } from '../core/outcome.ts';
import { usefulEnd } from '../core/output.ts';
import type { Lease } from '../core/ports/lease.ts';
import { commandFor } from '../core/situation.ts';
import type { PendingRequest, RunState } from '../core/state.ts';
import { oneLine } from '../core/text.ts';
import { checkOutCleanly } from '../git/clean-checkout.ts';
import type { FileJournal } from '../journal/journal.ts';
import { removeTree } from '../system/hostile-files.ts';
import { ask, runAtTheTerminal } from '../system/terminal.ts';
import { requestLine } from '../view/ending.ts';
import { MAY_HAVE_RUN, recordDenial } from './deny.ts';
import { forTheTerminal, patchOf } from './diff.ts';
import { findRun, type RemoteOption } from './find-run.ts';
import { holdRun, say } from './hold.ts';
import { openProject, type Project, type RunLocation } from './project.ts';
import { pendingRequest, settle, settleIfStarted } from './request.ts';
import { withholdKeys } from './run/keys.ts';
import { readState } from './run-status.ts';

export async function approve(task: string | undefined, { remote }: RemoteOption): Promise<number> {
  withholdKeys();
  const project = await openProject();
  const run = await findRun(project, task, remote);
  const state = readState(run);
  pendingRequest(state);
  if (!process.stdin.isTTY || !process.stderr.isTTY) {
    throw new UsageError('Only a person at a terminal can approve.', `Type it in one: ${commandFor(state, 'approve')}`);
  }
  if ((await askAboutRequest(project, run)) === 'later') return EXIT_CODES['needs-approval'];
  say(`Next: ${commandFor(state, 'resume')}`);
  return 0;
}

/** Puts the waiting request to the person at the terminal, and acts on their answer. */
export async function askAboutRequest(project: Project, run: RunLocation): Promise<'settled' | 'later'> {
  const state = readState(run);
  const shown = pendingRequest(state);
  const answer = shown.started ? undefined : await question(project, state, shown);
  if (answer === 'later') return answer;
  const code = await holdRun(project, run, async (journal, lease) => {
    if (settleIfStarted(journal)) return say(MAY_HAVE_RUN);
    if (JSON.stringify(pendingRequest(journal.state)) !== JSON.stringify(shown)) {
      throw new UsageError('The request changed while you read it.', `Look again: ${commandFor(state, 'approve')}`);
    }
    if (answer === 'yes') return runApproved(project, journal, shown, lease);
    recordDenial(journal);
    say('Denied. The agent will be told.');
  });
  return code === 0 ? 'settled' : 'later';
}

async function question({ repository }: Project, { run }: RunState, request: PendingRequest) {
  say(
    '',
    'The agent asks you to run this, outside the sandbox and with your credentials:',
    `\n    ${requestLine(request.argv)}\n`,
    `Its reason: ${oneLine(request.why, 1000)}`,
    `It runs once, in a clean checkout of ${request.commit}, and so may run the agent's code.`,
  );
  for (;;) {
    const answer = (
      await ask('Type yes to run it, no to deny it, or diff to see the changes. Enter leaves it: ')
    ).toLowerCase();
    if (answer === 'yes' || answer === 'no') return answer;
    if (answer === '') return 'later';
    if (answer !== 'diff') continue;
    process.stderr.write(forTheTerminal(await patchOf(repository.git, run.baseCommit, request.commit)));
  }
}

async function runApproved(
  { repository }: Project,
  journal: FileJournal,
  request: PendingRequest,
  lease?: Lease,
): Promise<void> {
  const directory = fs.mkdtempSync(join(tmpdir(), 'loopctl-approved-'));
  try {
    await checkOutCleanly(repository, journal.state.run.branch, request.commit, directory);
    journal.record({ type: 'approval-started', iteration: request.iteration });
    // No other machine may offer the same command again.
    await lease?.sync();
    const { code, output } = await runAtTheTerminal(request.argv, directory);
    settle(journal, { verdict: 'ran', code }, `was approved. It ran once, and exited with ${code}.`);
    say(`It exited with ${code}.`);
    if (output.trim() === '' || !/^y(es)?$/i.test(await ask('Show its output to the agent? [y/N] '))) return;
    const text = 'The user shares what that command printed.';
    journal.record({
      type: 'steered',
      notice: { id: randomUUID(), kind: 'approval', text, output: usefulEnd(output) },
    });
  } finally {
    removeTree(directory);
  }
}

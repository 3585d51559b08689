import { UsageError } from '../core/errors.ts';
import { grownItems } from '../core/grown-items.ts';
import { commandFor } from '../core/situation.ts';
import { carriedBesidesTheTask, type RunState, taskFilesOf } from '../core/state.ts';
import { statusOf } from '../core/status.ts';
import { listOf, oneLine, quoted } from '../core/text.ts';
import { RunBranch } from '../git/branch.ts';
import { mergeRun } from '../git/merge.ts';
import { FileRecords } from '../journal/records.ts';
import { closeIfOver, closeRun, storeOf } from './close.ts';
import { findRun, type RemoteOption } from './find-run.ts';
import { holdRun, say } from './hold.ts';
import { openProject, type Project } from './project.ts';
import { UserFiles } from './run/user-files.ts';

const MOST_ITEMS = 50;

export async function merge(
  task: string | undefined,
  { squash = false, remote }: { squash?: boolean } & RemoteOption,
): Promise<number> {
  const project = await openProject();
  const location = await findRun(project, task, remote);
  return holdRun(project, location, async (journal) => {
    const { state } = journal;
    const { run } = state;
    if (await closeIfOver(project, journal)) return say(`${run.base} has the run's work already. The run is closed.`);

    const branch = new RunBranch(project.repository, run.name);
    await branch.publish(state.tip.commit, storeOf(project, run).gitDirectory);
    const tip = (await branch.withUserCommits(state.tip.commit))?.combined ?? state.tip.commit;
    if (tip === run.start.commit) {
      const lines = await closeRun(project, journal, 'nothing-to-merge');
      return say('The run changed nothing, so there is nothing to merge. It is closed.', ...lines);
    }
    const records = new FileRecords(location.directory);
    const takenUp = taskFilesOf(run).flatMap((path) => {
      const bytes = records.readUserCopy(path);
      return bytes ? [{ path, bytes }] : [];
    });
    await refuseIfItemsGrew(project, state, takenUp.at(-1));
    await mergeRun(project.repository, { run, tip, squash, message: messageFor(state, squash), takenUp });
    const caveats = caveatsOn(state, tip);
    say(`Merged ${run.branch} into ${run.base}.`, ...caveats, ...(await closeRun(project, journal, 'merged')));
  });
}

/** Git would merge the run's ticks onto details that no agent has seen. */
async function refuseIfItemsGrew(project: Project, state: RunState, known?: { path: string; bytes: Uint8Array }) {
  const bytes = known && (await new UserFiles(project.repository, state.run.base).read(known.path));
  if (!known || !bytes || bytes.equals(known.bytes)) return;
  const { taskFormats } = await import('../tasks/formats.ts');
  const read = (version: Uint8Array) => taskFormats.read(known.path, version, { allowEmpty: true });
  const grown = [...grownItems(read(known.bytes), read(bytes))].flatMap((id) => state.closedItems.get(id)?.text ?? []);
  if (grown.length === 0) return;
  throw new UsageError(
    `You have added details to ${listOf(grown.map(quoted))} since the run closed it. Nothing was changed.`,
    `Let the run take them up with \`${commandFor(state, 'run')}\`, then merge again.`,
  );
}

function caveatsOn(state: RunState, merged: string): string[] {
  const { outcome } = statusOf(state, { running: false });
  const carried = carriedBesidesTheTask(state.run);
  const caveats: string[] = [];
  if (outcome !== 'done') caveats.push(`The run had ended ${outcome}, not done.`);
  if (merged !== state.tip.commit) {
    caveats.push('Your own commits on its branch came too, and no check has run on them.');
  }
  if (carried.length > 0) caveats.push(`Uncommitted files that it started with are now committed: ${listOf(carried)}.`);
  return caveats;
}

function messageFor({ run, closedItems }: RunState, squash: boolean): string {
  const subject = squash ? `Work on ${oneLine(run.task)}` : `Merge branch '${run.branch}'`;
  const items = [...closedItems.values()].slice(0, MOST_ITEMS).map((item) => `- ${oneLine(item.text)}\n`);
  return `${subject}\n${items.length > 0 ? `\n${items.join('')}` : ''}`;
}

import { randomUUID } from 'node:crypto';
import { refOf } from '../core/assign.ts';
import type { Notice } from '../core/events.ts';
import { grownItems } from '../core/grown-items.ts';
import type { InboxMessage } from '../core/ports/journal.ts';
import type { Task } from '../core/ports/tasks.ts';
import { iterationsInFlight } from '../core/state.ts';
import { listOf, quoted } from '../core/text.ts';
import type { Run } from './run.ts';

const POLL_MS = 200;

/** Takes in what a person has said or edited since the last decision. */
export async function takeUpInput(run: Run): Promise<void> {
  for (const message of run.inbox.pending()) receive(run, message);
  // An iteration that runs alone commits on the tip that it started from.
  if (iterationsInFlight(run.journal.state).some(({ orientation }) => !orientation.parallel)) return;
  const { task, items } = run.tasks.user;
  for (const path of new Set([task.path, items.path])) {
    const known = run.records.readUserCopy(path);
    const edited = await run.user.editOf(path, known);
    if (edited) await run.inTurn(() => takeUpEdit(run, edited, known));
  }
}

export async function takeUpCommits({ user, journal, tasks }: Run): Promise<void> {
  const added = journal.state.inFlight.size === 0 && (await user.commitsOn(journal.state.tip));
  if (!added) return;
  if (added.tip.commit !== journal.state.tip.commit) {
    tasks.current = await tasks.at(added.tip);
    const notice = editNotice('The user made commits of their own on this branch; git log shows them.');
    journal.record({ type: 'taken-up', tip: added.tip, items: tasks.counts, notice });
  }
  await added.acknowledge();
}

/** Hears `loopctl stop` while the loop is busy or waiting. Returns what calls that off. */
export function watchForStop(run: Run): () => void {
  const timer = setInterval(() => {
    try {
      for (const message of run.inbox.pending()) if (message.type === 'stop') receive(run, message);
    } catch {
      // A journal that cannot be written fails the loop's next step too, with the reason.
      run.interrupt.stopNow();
    }
  }, POLL_MS);
  return () => clearInterval(timer);
}

function receive({ journal, inbox, interrupt }: Run, message: InboxMessage): void {
  const { id } = message;
  if (!journal.state.inboxIds.has(id)) {
    if (message.type === 'stop') journal.record({ type: 'stop-requested', id });
    else journal.record({ type: 'steered', notice: { id, kind: 'guidance', text: message.text } });
  }
  inbox.remove(id);
  if (message.type !== 'stop') return;
  if (message.now) interrupt.stopNow();
  else interrupt.stopAfterIteration();
}

async function takeUpEdit({ tasks, store, journal, records }: Run, edited: Task, known?: Uint8Array): Promise<void> {
  const { path } = edited;
  const holdsItems = path === tasks.path;
  const ancestor = known ? tasks.formats.read(path, known, { allowEmpty: true }) : edited;
  const carried = holdsItems ? tasks.formats.carryOver(ancestor, tasks.current, edited) : edited;
  const grown = grownItems(ancestor, edited);
  const reopened = carried.items.filter((item) => item.done && grown.has(item.id)).map(refOf);
  const merged = tasks.formats.mark(carried, [...grown], false);
  const tip = await store.edit(journal.state.tip, [{ path, bytes: merged.bytes }], 'Take up edits to the task\n');

  if (path === tasks.user.task.path) tasks.user = { ...tasks.user, task: edited };
  if (holdsItems) {
    tasks.user = { ...tasks.user, items: edited };
    tasks.current = merged;
  }
  tasks.remember(tip.commit, tasks.current);
  const names = listOf(reopened.map(({ text }) => quoted(text)));
  const more = reopened.length > 0 ? ` Open again, since they have new details: ${names}.` : '';
  const notice = editNotice(`The user edited ${path}; go by it as it is now.${more}`);
  journal.record({ type: 'taken-up', tip, items: tasks.counts, notice, reopened });
  records.saveUserCopy(path, edited.bytes);
}

function editNotice(text: string): Notice {
  return { id: randomUUID(), kind: 'edit', text };
}

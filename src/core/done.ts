import { openItems, refOf } from './assign.ts';
import type { Assignment } from './events.ts';
import type { Ending } from './outcome.ts';
import { CONFIG_FILE } from './settings.ts';
import { commandFor, itemChecks, type Situation, taskChecks } from './situation.ts';
import { failingChecks, type RunState, runChangedCode } from './state.ts';
import { count, listOf, oneLine } from './text.ts';

/** Nothing is left to do, as far as the checks in the workspace can tell. */
export function looksDone(situation: Situation): boolean {
  const { state } = situation;
  const unreadGuidance = state.notices.some((notice) => notice.kind === 'guidance');
  return everythingClaimed(situation) && failingChecks(state).length === 0 && !unreadGuidance;
}

export function everythingClaimed({ state, settings, items, prose }: Situation): boolean {
  if (openItems(items).length > 0) return false;
  return !prose || state.taskClaimed || (settings.until !== undefined && !failingChecks(state).some(isUntil));
}

const isUntil = (result: { kind: string }) => result.kind === 'until';

/** The claims that deserve a second look before the run ends. */
export function auditDue({ state, items }: Situation): Assignment | undefined {
  const doubtful = items.filter(
    (item) => item.done && state.closedItems.get(item.id)?.basis === 'doubtful' && !state.audited.has(item.id),
  );
  if (doubtful.length === 0) return undefined;
  return { key: '', title: `Audit ${count(doubtful.length, 'claimed item')}`, items: doubtful.map(refOf) };
}

/** A run that did nothing has had its baseline on a clean copy already, if it has one. */
export function proofDue(situation: Situation): boolean {
  const { state } = situation;
  const hasBaseline = state.iterations.size === 0 && taskChecks(situation).length > 0;
  return !hasBaseline && !state.proof && finalChecks(situation).length > 0;
}

export function finalChecks(situation: Situation) {
  const { state, items } = situation;
  const checks = taskChecks(situation);
  // For a task that came finished, its items' own checks may be all that there is to go by.
  const cameFinished = state.iterations.size === 0 && checks.length === 0;
  const closed = items.filter((item) => item.done && (cameFinished || state.closedItems.has(item.id)));
  return [...checks, ...itemChecks(closed)];
}

/** How a run that looks done ends. Undefined if its checks fail on a clean copy. */
export function verdict(situation: Situation): Ending | undefined {
  const { state } = situation;
  if (state.proof?.results.some((result) => !result.passed)) return undefined;
  const unverified = (reason: string, next = commandFor(state, 'diff')): Ending => ({
    outcome: 'unverified',
    reason,
    next,
  });

  const files = state.proof?.weakened?.files;
  if (files) {
    const line = `may_change: ${JSON.stringify([...situation.settings.may_change, ...files.slice(0, 50).map(asGlob)])}`;
    const accept = `to accept that, put this in ${CONFIG_FILE}: ${line}`;
    return unverified(`The checks pass only because the run changed ${listOf(files)}; ${accept}`);
  }
  if (finalChecks(situation).length === 0) {
    const next = `${commandFor(state, 'run')} --check 'YOUR TEST COMMAND'`;
    return unverified('Everything is claimed, but there is no check to prove it.', next);
  }
  const claimed = state.taskClaimed || state.closedItems.size > 0;
  if (claimed && !runChangedCode(state)) {
    return unverified(
      'The agent says that it is finished, but it changed nothing but bookkeeping or files that git ignores.',
      commandFor(state, 'log'),
    );
  }
  return { outcome: 'done', reason: whyDone(situation), next: afterDone(state) };
}

function whyDone({ state, settings, items, prose }: Situation): string {
  const left = items.filter((item) => !item.required && !item.done).length;
  const aside = left > 0 ? ` (not required, and not done: ${count(left, 'item')})` : '';
  if (state.iterations.size === 0) {
    const why =
      prose && settings.until
        ? `\`${oneLine(settings.until)}\` passed before any work`
        : `no box is open in ${state.run.itemsFile ?? state.run.task}`;
    return `There was nothing to do: ${why}${aside} and every check passes.`;
  }
  const required = items.filter((item) => item.required).length;
  let goal = required === 1 ? 'The one item is closed' : `All ${required} items are closed`;
  if (prose) goal = settings.until ? 'The goal is met' : 'The agent claimed the task';
  return `${goal}${aside}, and every check passes on a clean copy.`;
}

function afterDone(state: RunState): string {
  if (state.request) return commandFor(state, 'approve');
  return commandFor(state, state.tip.commit === state.run.start.commit ? 'status' : 'merge');
}

function asGlob(path: string): string {
  return path.replace(/[*?[\]{}!\\]/g, '\\$&');
}

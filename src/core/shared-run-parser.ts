import { messageOf, UsageError } from './errors.ts';
import { JOURNAL_VERSION } from './events.ts';
import { fold } from './fold.ts';
import { SHARED_RUN_VERSION, type SharedRun, shareable } from './shared-run.ts';
import { oneLine } from './text.ts';

type Rule = (value: unknown) => boolean;

const matches =
  (pattern: RegExp): Rule =>
  (value) =>
    typeof value === 'string' && pattern.test(value);
const isAmount: Rule = (value) => Number.isFinite(value) && Number(value) >= 0;
const isWord = matches(/^\w[\w.-]{0,100}$/);
const isObjectId = matches(/^([\da-f]{40}|[\da-f]{64})$/);
const isBranch = matches(/^(?!-|.*(\.\.|@\{))[^\p{Cc} ~^:?*[\\]+$/u);
const isRecordFile = matches(/^(notes|user-copies)\/\w{1,64}$/);
const isPathInside: Rule = (value) =>
  typeof value === 'string' && value.split('/').every((part) => !/^(\.{0,2}|\.git)$|\0/i.test(part));
const every =
  (rule: Rule): Rule =>
  (value) =>
    Array.isArray(value) && value.every(rule);

/** Wherever they stand, these fields end up in a path, a git command or a sum of spend. */
const RULES: Record<string, Rule> = {
  task: isPathInside,
  itemsFile: isPathInside,
  carried: every(isPathInside),
  base: isBranch,
  baseCommit: (value) => value === null || isObjectId(value),
  commit: isObjectId,
  tree: isObjectId,
  iteration: Number.isSafeInteger,
  job: Number.isSafeInteger,
  at: isAmount,
  allowanceUsd: isAmount,
  usd: (value) => value === null || isAmount(value),
  tokens: isAmount,
  argv: every((word) => typeof word === 'string'),
};

/** Whoever can push to the remote wrote `text`, so nothing in it may lead outside the run that `name` has here. */
export function parseSharedRun(text: string, name: string, where: string): SharedRun {
  try {
    const shared: SharedRun = JSON.parse(text);
    const [first] = shared.events ?? [];
    if (shared.version > SHARED_RUN_VERSION || (first?.type === 'run-started' && first.version > JOURNAL_VERSION)) {
      throw new UsageError(`${where} was written by a newer loopctl.`, 'Upgrade loopctl.');
    }
    JSON.stringify(shared, applyRule);
    const events = shared.events.map(shareable);
    checkShape({ ...shared, events }, name);
    return { ...shared, events };
  } catch (error) {
    if (error instanceof UsageError) throw error;
    throw new UsageError(
      `${where} is not a run that loopctl wrote: ${oneLine(messageOf(error))}.`,
      'Nothing of it was used. Find out who changed that ref; delete it there to start again.',
    );
  }
}

function applyRule(key: string, value: unknown): unknown {
  demand(!Object.hasOwn(RULES, key) || RULES[key]?.(value), key);
  return value;
}

function checkShape({ task, lease, inbox, events, files }: SharedRun, name: string): void {
  demand(isPathInside(task), 'task');
  demand(!lease || (isWord(lease.id) && isAmount(lease.renewedAt) && isAmount(lease.until)), 'lease');
  demand(
    inbox.every(({ id }) => isWord(id)),
    'inbox',
  );
  demand(
    Object.entries(files).every(([path, text]) => isRecordFile(path) && typeof text === 'string'),
    'files',
  );
  if (events.length === 0) return;
  const { run } = fold(events);
  demand(isWord(run.id), 'id');
  demand(run.name === name && run.branch === `loop/${name}` && run.task === task, 'name');
}

function demand(holds: boolean | undefined, field: string): void {
  if (!holds) throw new Error(`its "${field}" cannot be right`);
}

import type { Assignment, ItemCounts, ItemRef } from './events.ts';
import type { Item } from './ports/tasks.ts';
import { type StallSign, stallSign } from './progress.ts';
import type { Situation } from './situation.ts';
import { iterationsInFlight } from './state.ts';

export interface Work {
  assignment: Assignment;
  parallel: boolean;
  lane: string;
}

/** The items to start now, given those that are running. Undefined if none may start. */
export function nextWork(situation: Situation): Work | undefined {
  const { state, settings, items } = situation;
  const running = iterationsInFlight(state).map((iteration) => iteration.orientation);
  if (running.length >= settings.jobs || running.some((orientation) => !orientation.parallel)) return undefined;

  const runningKeys = new Set(running.map((orientation) => orientation.assignment?.key));
  const ready = readyItems(items).filter((item) => !runningKeys.has(keyOf(item)) && !isSetAside(situation, item));
  // A result that did not fit is done again alone, so it cannot lose twice; others go first while they can.
  const mustRunAlone = (item: Item) => state.attempts.get(keyOf(item))?.last.judged.setAside !== undefined;
  const [first] = ready;
  if (!first) return undefined;
  const group = settings.jobs > 1 ? first.parallelGroup : undefined;
  const peers = group === undefined ? [] : ready.filter((item) => item.parallelGroup === group && !mustRunAlone(item));
  const chosen = peers[0] ?? first;

  const besideOthers = running.length > 0;
  if (besideOthers) {
    const runningItem = items.find((item) => runningKeys.has(keyOf(item)));
    if (peers.length === 0 || runningItem?.parallelGroup !== group) return undefined;
  }
  const parallel = besideOthers || peers.some((item) => keyOf(item) !== keyOf(chosen));
  return { assignment: assignmentOf(chosen, items), parallel, lane: laneOf(situation, chosen) };
}

export function openItems(items: Item[]): Item[] {
  return items.filter((item) => item.required && !item.done);
}

export function countItems(items: Item[]): ItemCounts {
  const required = items.filter((item) => item.required);
  return { done: required.filter((item) => item.done).length, total: required.length };
}

export function refOf({ id, text }: ItemRef): ItemRef {
  return { id, text };
}

export function keyOf(item: Item): string {
  return item.section ?? item.id;
}

/** Why a person is needed for this item, if one is. */
export function blockageOf({ state }: Situation, item: Item): string | undefined {
  return item.blocked
    ? 'the task file marks it as blocked, so change its status there'
    : state.blocked.get(keyOf(item));
}

export function stallOf(situation: Situation, item: Item): StallSign | undefined {
  const lane = laneOf(situation, item);
  const steps = lane === '' ? undefined : situation.state.steps.get(lane);
  const sign = steps && stallSign(steps, situation.settings.limits.stall);
  return sign?.triesLeft === 0 ? sign : undefined;
}

/** The titles of the work that is left, in batches that could run together. */
export function parallelBatches(items: Item[]): string[][] {
  const batches: string[][] = [];
  const remaining = items.map((item) => ({ ...item }));
  for (let ready = readyItems(remaining); ready[0]; ready = readyItems(remaining)) {
    const [first] = ready;
    const together = (item: Item) => first.parallelGroup !== undefined && item.parallelGroup === first.parallelGroup;
    const batch = ready.filter((item) => keyOf(item) === keyOf(first) || together(item));
    for (const item of batch) item.done = true;
    batches.push([...new Set(batch.map((item) => item.section ?? item.text))]);
    if (!remaining.some((item) => !item.done && item.parallelGroup !== undefined)) break;
  }
  return batches;
}

function readyItems(items: Item[]): Item[] {
  const open = openItems(items);
  const openIds = new Set(open.map((item) => item.id));
  const firstStage = open.reduce((lowest, item) => Math.min(lowest, item.stage ?? lowest), Number.POSITIVE_INFINITY);
  return open.filter(
    (item) => (item.stage ?? firstStage) <= firstStage && !item.dependsOn.some((id) => openIds.has(id)),
  );
}

export function isSetAside(situation: Situation, item: Item): boolean {
  return blockageOf(situation, item) !== undefined || stallOf(situation, item) !== undefined;
}

function laneOf({ settings }: Situation, item: Item): string {
  return settings.jobs > 1 && item.parallelGroup !== undefined ? keyOf(item) : '';
}

function assignmentOf(chosen: Item, items: Item[]): Assignment {
  const key = keyOf(chosen);
  const together = chosen.section ? openItems(items).filter((item) => keyOf(item) === key) : [chosen];
  return { key, title: chosen.section ?? chosen.text, items: together.map(refOf) };
}

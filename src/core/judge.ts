import type { CheckResult, ClosedItem, UndoneClaim } from './events.ts';
import { changedCode, type Iteration, type RunState } from './state.ts';
import { oneLine } from './text.ts';

export interface Judgement {
  broke: string[];
  closed: ClosedItem[];
  undone: UndoneClaim[];
}

/** Which claims the results of the checks support. `grown` are items that the user has added to meanwhile. */
export function judgeClaims(
  state: RunState,
  iteration: Iteration,
  results: CheckResult[],
  grown?: Set<string>,
): Judgement {
  const broke = results.filter((result) => !result.passed && passedBefore(state, result)).map(({ command }) => command);
  const { assignment } = iteration.orientation;
  const assigned = new Set(assignment?.items.map((item) => item.id));
  const hasChangeBehindIt = changedCode(iteration) || state.attempts.get(assignment?.key ?? '')?.changed === true;
  const ownResults = new Map<string | undefined, CheckResult[]>();
  for (const result of results) ownResults.set(result.item, [...(ownResults.get(result.item) ?? []), result]);

  const judgement: Judgement = { broke, closed: [], undone: [] };
  for (const item of iteration.checkpoint?.claimed ?? []) {
    const own = ownResults.get(item.id) ?? [];
    const failed = own.find((result) => !result.passed);
    if (failed) judgement.undone.push({ ...item, why: ownCheckFails(failed) });
    else if (grown?.has(item.id)) judgement.undone.push({ ...item, why: 'the user has added details since' });
    else if (broke[0]) judgement.undone.push({ ...item, why: `it broke \`${oneLine(broke[0])}\`` });
    else if (own.length > 0) judgement.closed.push({ ...item, basis: 'check' });
    else judgement.closed.push({ ...item, basis: assigned.has(item.id) && hasChangeBehindIt ? 'claim' : 'doubtful' });
  }
  return judgement;
}

export function ownCheckFails(result: CheckResult): string {
  return `its check \`${oneLine(result.command)}\` fails`;
}

export function passedBefore(
  { verification }: RunState,
  { command, kind }: Pick<CheckResult, 'command' | 'kind'>,
): boolean {
  return (
    kind === 'check' && (verification?.results.some((result) => result.command === command && result.passed) ?? false)
  );
}

export function isGivenBack({ started, finished, checkpoint }: Iteration): boolean {
  const spentNothing = finished !== undefined && !finished.cost.usd && finished.cost.tokens === 0;
  return spentNothing && finished.ending.kind === 'usage-limit' && checkpoint?.result.commit === started.from.commit;
}

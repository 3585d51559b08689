import type { Step } from './state.ts';
import { oneLine } from './text.ts';

/** A sign that the agent is stuck, with its evidence. */
export interface StallSign {
  rule: 'no-progress' | 'cycle' | 'same-failure';
  evidence: string;
  /** How many more such iterations end the run; at 0 it has stalled. */
  triesLeft: number;
}

/** The most pressing sign in one lane's steps. */
export function stallSign(steps: Step[], stallLimit: number): StallSign | undefined {
  const signs = [cycle(steps, stallLimit), noProgress(steps, stallLimit), sameFailure(steps, stallLimit)];
  return signs.filter((sign) => sign !== undefined).sort((a, b) => a.triesLeft - b.triesLeft)[0];
}

function noProgress(steps: Step[], stallLimit: number): StallSign | undefined {
  const idle = trailing(steps, (step) => !step.progress);
  if (idle.length === 0) return undefined;
  const evidence = idle.some((step) => step.changedFiles)
    ? `Only bookkeeping changed, or files went back to an earlier state, in ${span(idle)}.`
    : `No file changed in ${span(idle)}.`;
  return { rule: 'no-progress', evidence, triesLeft: Math.max(0, stallLimit - idle.length) };
}

// A longer cycle than the stall limit trips the no-progress rule before it has gone round twice.
function cycle(steps: Step[], stallLimit: number): StallSign | undefined {
  let closest: StallSign | undefined;
  for (let length = 2; length <= Math.min(stallLimit, steps.length - 1); length += 1) {
    const recent = steps.slice(-2 * length);
    const repeated = trailing(recent, (step, index) => step.fingerprint === recent[index - length]?.fingerprint);
    const states = new Set(recent.slice(-length).map((step) => step.fingerprint));
    const triesLeft = length - repeated.length;
    if (repeated.length === 0 || states.size < 2 || triesLeft >= (closest?.triesLeft ?? length)) continue;
    const involved = recent.slice(-(length + repeated.length));
    const evidence = `The files went back and forth between the same ${states.size} states in ${span(involved)}.`;
    closest = { rule: 'cycle', evidence, triesLeft };
  }
  return closest;
}

function sameFailure(steps: Step[], stallLimit: number): StallSign | undefined {
  const streaks = (steps.at(-1)?.failures ?? []).map(({ command, kind, signature }) => {
    const signatureIn = (step: Step) => step.failures.find((failure) => failure.command === command)?.signature;
    // An item's own check runs only on a claim, so the iterations between claims say nothing of it.
    const witnesses = kind === 'item' ? steps.filter((step) => signatureIn(step) !== undefined) : steps;
    return { command, steps: trailing(witnesses, (step) => signatureIn(step) === signature) };
  });
  const longest = streaks.sort((a, b) => b.steps.length - a.steps.length)[0];
  if (!longest || longest.steps.length < 2) return undefined;
  return {
    rule: 'same-failure',
    evidence: `\`${oneLine(longest.command)}\` failed in the same way in ${span(longest.steps)}, and no item closed.`,
    triesLeft: Math.max(0, 2 * stallLimit - longest.steps.length),
  };
}

function trailing(steps: Step[], holds: (step: Step, index: number) => boolean): Step[] {
  return steps.slice(steps.findLastIndex((step, index) => !holds(step, index)) + 1);
}

function span(steps: Step[]): string {
  const first = steps[0]?.iteration;
  return steps.length === 1 ? `iteration ${first}` : `iterations ${first} to ${steps.at(-1)?.iteration}`;
}

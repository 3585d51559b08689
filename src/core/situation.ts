import type { Check } from './events.ts';
import type { PeriodUsage } from './ports/meter.ts';
import type { Item } from './ports/tasks.ts';
import type { Settings } from './settings.ts';
import type { RunState } from './state.ts';
import { commandLine } from './text.ts';

/** All that a decision may rest on. */
export interface Situation {
  state: RunState;
  settings: Settings;
  /** As they stand on the branch, with the checks of the user's copy. */
  items: Item[];
  /** The user's copy has no items, and the agent has written no plan of them. */
  prose: boolean;
  /** Labels: the chosen agent, then its fallbacks. */
  agents: string[];
  /** Unset when there is no daily or monthly limit. */
  usage?: PeriodUsage;
  /** A signal has asked for a stop. */
  interrupt?: 'after-iteration' | 'now';
  now: number;
}

/** The checks for the whole task, `until` among them. */
export function taskChecks({ state, settings }: Pick<Situation, 'state' | 'settings'>): Check[] {
  const commands = settings.checks ?? state.foundChecks?.commands ?? [];
  const checks = commands.map((command): Check => ({ command, kind: 'check' }));
  return settings.until ? [...checks, { command: settings.until, kind: 'until' }] : checks;
}

export function itemChecks(items: Item[]): Check[] {
  return items.flatMap((item) => item.checks.map((command): Check => ({ command, kind: 'item', item: item.id })));
}

/** A loopctl command for this run, to show to a person. */
export function commandFor(state: RunState, verb: string, ...flags: string[]): string {
  return commandLine('loopctl', verb, state.run.task, ...flags);
}

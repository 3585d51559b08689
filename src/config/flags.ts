import { UsageError } from '../core/errors.ts';

/** The flags of a run, as they were typed. `resolveSettings` checks them. */
export interface Flags {
  agent?: string;
  agentCommand?: string;
  model?: string;
  check?: string[];
  until?: string;
  maxIterations?: string;
  maxUsd?: string;
  maxTokens?: string;
  maxTime?: string;
  items?: string;
  base?: string;
  jobs?: string;
  remote?: string;
  includeUncommitted?: boolean;
}

/** The flags recorded so far, under those given now. */
export function mergeFlags(recorded: Flags, given: Flags): Flags {
  refuseTwoAgents(given);
  const kept = { ...recorded };
  if (given.agent !== undefined || given.agentCommand !== undefined) {
    const hadAgent = recorded.agent !== undefined || recorded.agentCommand !== undefined;
    const isSame = given.agent === recorded.agent && given.agentCommand === recorded.agentCommand;
    // A model that was chosen for one agent means nothing to another.
    if (hadAgent && !isSame) delete kept.model;
    delete kept.agent;
    delete kept.agentCommand;
  }
  const isGiven = (value: unknown) => value !== undefined && !(Array.isArray(value) && value.length === 0);
  return { ...kept, ...Object.fromEntries(Object.entries(given).filter(([, value]) => isGiven(value))) };
}

export function refuseTwoAgents(flags: Flags): void {
  if (flags.agent === undefined || flags.agentCommand === undefined) return;
  throw new UsageError('--agent and --agent-command were both given.', 'Give only one of them.');
}

import { isDeepStrictEqual } from 'node:util';
import type { ZodMiniType } from 'zod/mini';
import { UsageError } from '../core/errors.ts';
import type { Task } from '../core/ports/tasks.ts';
import { DEFAULT_SETTINGS, type Settings } from '../core/settings.ts';
import { parseYaml } from '../tasks/data/yaml.ts';
import { decode, quote } from '../tasks/text.ts';
import { type Flags, refuseTwoAgents } from './flags.ts';
import { taskLayer } from './front-matter.ts';
import { readLayer } from './layer.ts';
import { agentFlag, configSchema, type Layer } from './schema.ts';
import { command, count, dollars, duration, text } from './values.ts';

const MAX_MEGABYTES = 1;

export interface SettingsSources {
  config?: { path: string; bytes: Uint8Array };
  task?: Task;
  flags: Flags;
  /** A schedule always has a daily ceiling. */
  scheduled?: boolean;
}

/** Flags over the task over loop.config.yaml over the defaults. Throws a UsageError for any fault in them. */
export function resolveSettings({ config, task, flags, scheduled }: SettingsSources): Settings {
  const layers = [config ? configLayer(config.path, config.bytes) : {}, task ? taskLayer(task) : {}, flagLayer(flags)];
  const settings = layers.reduce(overlay, structuredClone(DEFAULT_SETTINGS));
  if (scheduled) settings.limits.daily_usd ??= settings.limits.usd;
  return { ...settings, jobs: readFlag('--jobs', flags.jobs, count) ?? settings.jobs };
}

function configLayer(path: string, bytes: Uint8Array): Layer {
  const source = decode(path, bytes, MAX_MEGABYTES);
  return readLayer(source, parseYaml(source), configSchema);
}

function flagLayer(flags: Flags): Layer {
  refuseTwoAgents(flags);
  const agentCommand = readFlag('--agent-command', flags.agentCommand, command);
  return {
    agent: agentCommand === undefined ? readFlag('--agent', flags.agent, agentFlag) : { command: agentCommand },
    model: readFlag('--model', flags.model, text),
    checks: flags.check?.length ? flags.check.flatMap((check) => readFlag('--check', check, command) ?? []) : undefined,
    until: readFlag('--until', flags.until, command),
    limits: {
      iterations: readFlag('--max-iterations', flags.maxIterations, count),
      usd: readFlag('--max-usd', flags.maxUsd, dollars),
      tokens: readFlag('--max-tokens', flags.maxTokens, count),
      time: readFlag('--max-time', flags.maxTime, duration),
    },
  };
}

function readFlag<T>(flag: string, typed: string | undefined, schema: ZodMiniType<T>): T | undefined {
  if (typed === undefined) return undefined;
  const result = schema.safeParse(typed);
  if (result.success) return result.data;
  throw new UsageError(`${flag} cannot be ${quote(typed)}.`, `Give ${result.error.issues[0]?.message}.`);
}

function overlay(lower: Settings, layer: Layer): Settings {
  const { model, ...withoutModel } = lower;
  // A model that was chosen for one agent means nothing to another.
  const picksAnotherAgent = layer.agent && lower.agent && !isDeepStrictEqual(layer.agent, lower.agent);
  return {
    ...(picksAnotherAgent ? withoutModel : lower),
    ...whatIsSet(layer),
    // A task can protect more than the repository does, but not less.
    protect: [...new Set([...lower.protect, ...(layer.protect ?? [])])],
    limits: { ...lower.limits, ...whatIsSet(layer.limits) },
    workspace: { ...lower.workspace, ...whatIsSet(layer.workspace) },
    sandbox: { ...lower.sandbox, ...whatIsSet(layer.sandbox) },
  };
}

function whatIsSet<T extends object>(values: T | undefined): Partial<T> {
  return Object.fromEntries(Object.entries(values ?? {}).filter(([, value]) => value !== undefined)) as Partial<T>;
}

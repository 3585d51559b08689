import { createHash } from 'node:crypto';
import Mustache from 'mustache';
import { readTemplate } from '../system/package.ts';
import type { Timing } from './timing.ts';

interface Schedule {
  /** The run's name. */
  name: string;
  timing: Timing;
  /** What follows `loopctl`. */
  args: string[];
}

/** One that fires on this machine. Its paths are absolute. */
export interface LocalSchedule extends Schedule {
  checkout: string;
  taskFile: string;
  /** The words that start loopctl. */
  program: string[];
  env: Record<string, string>;
  log: string;
}

/** One that fires on a new machine each time. */
export interface HostedSchedule extends Schedule {
  repository: string;
  base: string;
  remote: string;
  /** The agents, as npm knows them. */
  packages: string[];
  /** Names of the variables to take from the platform's secrets. */
  secrets: string[];
}

/** A limit, a provider's reset or an overlap: the next firing may well go on, so the job has not failed. */
export const ROUTINE_EXIT_CODES = [5, 6, 7, 11, 75];

/** For `sh -c`. Every local scheduler runs this same text, and so does the preflight. */
export function firingCommand(schedule: LocalSchedule): string {
  return `${launchCommand(schedule)} >>${shellWords(schedule.log)} 2>&1`;
}

export function launchCommand({ checkout, env, program, args }: LocalSchedule): string {
  const variables = Object.entries(env).map(([name, value]) => `${name}=${shellWords(value)}`);
  return `cd ${shellWords(checkout)} && export ${variables.join(' ')} && exec ${shellWords(...program, ...args)}`;
}

/** Only ever in single quotes, so that each scheduler's own escapes can be laid over the result. */
export function shellWords(...words: string[]): string {
  return words.map((word) => (/^[\w./:@,+-]+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`)).join(' ');
}

/** A name that systemd, launchd and Kubernetes all take, and that differs for each `identity`. */
export function labelOf(name: string, identity: string): string {
  const digest = createHash('sha256').update(identity).digest('hex').slice(0, 8);
  const words = ['loopctl', ...(name.toLowerCase().match(/[a-z0-9]+/g) ?? [])];
  return `${words.join('-').slice(0, 40).replace(/-$/, '')}-${digest}`;
}

export function render(template: string, view: object, escapeText: (value: unknown) => string = String): string {
  return Mustache.render(readTemplate(`schedule/${template}`), view, {}, { escape: escapeText, tags: ['<%', '%>'] });
}

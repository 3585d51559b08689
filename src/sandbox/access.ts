import { existsSync } from 'node:fs';
import { isAbsolute, join, resolve } from 'node:path';
import { UsageError } from '../core/errors.ts';
import type { SandboxOptions } from './options.ts';
import type { Outfit } from './outfit.ts';
import { isWithin, realPath } from './paths.ts';
import { secretsWithin } from './secrets.ts';
import { toolchainPaths } from './toolchains.ts';

/** What a sandboxed process may read besides the system, and what it may not although a readable folder holds it. */
export interface Access {
  readable: string[];
  hidden: string[];
}

export function accessFor(options: SandboxOptions, outfit: Outfit): Access {
  const { checkout, home } = options;
  const isHidden = (path: string) => options.hidden.some((folder) => isWithin(realPath(path), realPath(folder)));
  const toolchains = toolchainPaths(options).filter((path) => !isHidden(path));
  const listed = options.settings.read.map((path) => listedPath(path, options));
  const certificates = outfit.tools.certificates.filter((path) => isAbsolute(path) && existsSync(path));
  const isListed = (path: string) => listed.some((entry) => realPath(entry) === realPath(path));
  return {
    readable: [...toolchains, ...certificates, ...listed, ...options.reads, options.binDirectory],
    hidden: [checkout, ...options.hidden, ...[home, ...secretsWithin(toolchains)].filter((path) => !isListed(path))],
  };
}

export function summaryOf({ settings }: SandboxOptions): string {
  const reads = ['the system', 'toolchains', ...settings.read];
  const reaches = [
    'the meter',
    'package registries',
    ...settings.hosts,
    ...settings.ports.map((port) => `port ${port}`),
  ];
  const variables = settings.env.length > 0 ? `; is given ${settings.env.join(', ')}` : '';
  return `writes the workspace; reads ${reads.join(', ')}; reaches ${reaches.join(', ')}${variables}`;
}

function listedPath(entry: string, { checkout, home }: SandboxOptions): string {
  const path = /^~(\/|$)/.test(entry) ? join(home, entry.slice(1)) : resolve(checkout, entry);
  if (!isWithin(path, checkout) || isWithin(home, checkout)) return path;
  throw new UsageError(
    `sandbox.read lists ${entry}, which is in the repository, where the agent sees only its workspace.`,
    'List it under workspace.copy instead.',
  );
}

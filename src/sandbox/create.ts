import type { Sandbox } from '../core/ports/sandbox.ts';
import { noSandbox } from './none.ts';
import type { SandboxOptions } from './options.ts';

export type { SandboxOptions };

/** Proves that the sandbox starts, or throws a UsageError with the fix. */
export async function createSandbox(options: SandboxOptions): Promise<Sandbox> {
  if (!options.enabled) return noSandbox(options);
  if (process.platform === 'darwin') return (await import('./seatbelt.ts')).seatbeltSandbox(options);
  return (await import('./bubblewrap.ts')).bubblewrapSandbox(options);
}

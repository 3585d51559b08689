import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { UsageError } from '../core/errors.ts';
import { DEFAULT_SETTINGS } from '../core/settings.ts';
import { removeTree } from '../system/hostile-files.ts';
import { createSandbox } from './create.ts';

/** Starts a real sandbox round nothing. Undefined if that works. */
export async function sandboxProblem(): Promise<UsageError | undefined> {
  const folder = mkdtempSync(join(tmpdir(), 'loopctl-probe-'));
  try {
    await createSandbox({
      enabled: true,
      checkout: join(folder, 'checkout'),
      settings: DEFAULT_SETTINGS.sandbox,
      reads: [],
      hidden: [],
      ports: [],
      forbiddenHosts: [],
      cacheDirectory: join(folder, 'cache'),
      binDirectory: join(folder, 'bin'),
      env: { PATH: process.env.PATH ?? '' },
      home: join(folder, 'home'),
    });
    return undefined;
  } catch (error) {
    if (error instanceof UsageError) return error;
    throw error;
  } finally {
    removeTree(folder);
  }
}

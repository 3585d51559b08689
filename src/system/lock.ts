import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { codeOf, UsageError } from '../core/errors.ts';
import { systemToolsPath } from './which.ts';

export interface Lock {
  release(): void;
}

const MACOS_O_EXLOCK = 0x20;
const RETRY_MS = 20;

/** The kernel's lock on a file, so it is free the moment that its holder dies. Undefined if it stays held. */
export async function acquireLock(path: string, waitMs = 0): Promise<Lock | undefined> {
  for (let waited = 0; ; waited += RETRY_MS) {
    const descriptor = process.platform === 'darwin' ? openLocked(path) : openThenLock(path);
    if (descriptor !== undefined) return { release: () => fs.closeSync(descriptor) };
    if (waited >= waitMs) return undefined;
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

export async function isLocked(path: string): Promise<boolean> {
  const lock = await acquireLock(path);
  lock?.release();
  return lock === undefined;
}

function openLocked(path: string): number | undefined {
  const { O_CREAT, O_RDWR, O_NONBLOCK } = fs.constants;
  try {
    return fs.openSync(path, O_CREAT | O_RDWR | O_NONBLOCK | MACOS_O_EXLOCK);
  } catch (error) {
    if (codeOf(error) === 'EAGAIN') return undefined;
    throw error;
  }
}

// The lock belongs to the open file, so it outlives the flock process that took it.
function openThenLock(path: string): number | undefined {
  const descriptor = fs.openSync(path, 'a');
  const { status, error } = spawnSync('flock', ['-xn', '3'], {
    stdio: ['ignore', 'ignore', 'ignore', descriptor],
    env: { PATH: systemToolsPath() },
  });
  if (status === 0) return descriptor;
  fs.closeSync(descriptor);
  if (error) throw new UsageError(`flock could not start: ${error.message}.`, 'Install util-linux, which has it.');
  return undefined;
}

import fs from 'node:fs';
import { join } from 'node:path';
import { acquireLock, isLocked, type Lock } from '../system/lock.ts';

export interface RunLock extends Lock {
  /** When the last holder was last known to be alive. */
  lastHeartbeat: number;
}

// `status` takes the lock for a moment to see if it is free; that must not make a run busy.
const OUTLAST_A_PROBE_MS = 60;
const HEARTBEAT_MS = 1_000;

export async function lockRun(runDirectory: string): Promise<RunLock | undefined> {
  fs.mkdirSync(runDirectory, { recursive: true });
  const path = join(runDirectory, 'lock');
  const lock = await acquireLock(path, OUTLAST_A_PROBE_MS);
  if (!lock) return undefined;
  const lastHeartbeat = fs.statSync(path).mtimeMs;
  const heartbeat = setInterval(() => fs.utimes(path, new Date(), new Date(), () => {}), HEARTBEAT_MS).unref();
  return {
    lastHeartbeat,
    release() {
      clearInterval(heartbeat);
      lock.release();
    },
  };
}

export function isRunLocked(runDirectory: string): Promise<boolean> {
  return isLocked(join(runDirectory, 'lock'));
}

import fs from 'node:fs';
import { join } from 'node:path';
import { readIfPresent } from '../system/durable-file.ts';

const MOST_BYTES = 1024 * 1024;

/** Straight in the git directory: the shell opens it before loopctl could make a folder for it. */
export function scheduleLogPath(gitDirectory: string, name: string): string {
  return join(gitDirectory, `loopctl-${name}.log`);
}

/** Keeps the newer half of a full log. In place, because the shell has it open for appending. */
export function capLog(path: string): void {
  const log = readIfPresent(path);
  if (!log || log.length <= MOST_BYTES) return;
  const tail = log.subarray(-MOST_BYTES / 2);
  fs.writeFileSync(path, tail.subarray(tail.indexOf('\n') + 1));
}

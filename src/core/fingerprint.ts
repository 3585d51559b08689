import { createHash } from 'node:crypto';
import { posix } from 'node:path';

export const START_FINGERPRINT = '0';

/** `before` and `after` identify the file's content, and are unset where there is no file. */
export interface ContentChange {
  path: string;
  before?: string;
  after?: string;
}

const PROGRESS_FILE = /^\.?(progress|notes|activity|scratchpad|learnings|worklog)(\.(txt|md|log))?$/i;
const RUNNER_FOLDER = /^\.ralph[\w-]*\//;

/** Progress files count only at the root and beside a task file: docs/notes.md may be the work itself. */
export function bookkeepingTest(taskFiles: string[]): (path: string) => boolean {
  const folders = new Set(['.', ...taskFiles.map((path) => posix.dirname(path))]);
  return (path) =>
    taskFiles.includes(path) ||
    RUNNER_FOLDER.test(path) ||
    (folders.has(posix.dirname(path)) && PROGRESS_FILE.test(posix.basename(path)));
}

/** An XOR over files, so equal trees get equal fingerprints by any route, at a cost that follows the change. */
export function fingerprintAfter(fingerprint: string, changes: ContentChange[]): string {
  let sum = BigInt(`0x${fingerprint}`);
  for (const { path, before, after } of changes) sum ^= digest(path, before) ^ digest(path, after);
  return sum.toString(16);
}

function digest(path: string, content: string | undefined): bigint {
  if (content === undefined) return 0n;
  return BigInt(`0x${createHash('sha256').update(`${path}\0${content}`).digest('hex').slice(0, 32)}`);
}

import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';
import { systemToolsPath } from './which.ts';

const EMPTY_THE_TRASH = 'chmod -R u+rwX "$0"; find "$0" -mindepth 1 -delete';

/**
 * Deleting a workspace with its dependencies takes seconds, which nobody should wait for.
 * `trash` is on the same file system. What an earlier deletion left there goes too.
 */
export function removeInBackground(path: string, trash: string): void {
  if (!fs.existsSync(path)) return;
  fs.mkdirSync(trash, { recursive: true, mode: 0o700 });
  fs.renameSync(path, join(trash, randomUUID()));
  const options = { cwd: '/', env: { PATH: systemToolsPath() }, detached: true };
  const child = spawn('/bin/sh', ['-c', EMPTY_THE_TRASH, trash], { ...options, stdio: 'ignore' });
  child.on('error', () => {}).unref();
}

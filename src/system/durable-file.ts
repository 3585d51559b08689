import fs from 'node:fs';
import { dirname } from 'node:path';
import { codeOf } from '../core/errors.ts';

/** After a crash the file holds the old content or the new, never a part. */
export function replaceFile(path: string, content: string | Uint8Array): void {
  const draft = `${path}.${process.pid}.draft`;
  fs.mkdirSync(dirname(path), { recursive: true });
  fs.writeFileSync(draft, content, { flush: true });
  fs.renameSync(draft, path);
}

export function syncDirectory(path: string): void {
  const descriptor = fs.openSync(path, 'r');
  fs.fsyncSync(descriptor);
  fs.closeSync(descriptor);
}

export function readIfPresent(path: string): Buffer | undefined {
  try {
    return fs.readFileSync(path);
  } catch (error) {
    if (['ENOENT', 'ENOTDIR', 'EISDIR'].includes(codeOf(error) ?? '')) return undefined;
    throw error;
  }
}

export function listIfPresent(directory: string): string[] {
  return fs.existsSync(directory) ? fs.readdirSync(directory).sort() : [];
}

import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import type { Log, Records } from '../core/ports/journal.ts';
import { listIfPresent, readIfPresent, replaceFile } from '../system/durable-file.ts';
import { CappedLog } from './capped-log.ts';

const SHARED_FOLDERS = ['notes', 'user-copies'];

export class FileRecords implements Records {
  readonly #directory: string;

  constructor(runDirectory: string) {
    this.#directory = runDirectory;
  }

  pathOf(iteration: number, file: 'prompt.md' | 'agent.log' | 'checks.log'): string {
    return join(this.#directory, 'iterations', String(iteration), file);
  }

  savePrompt(iteration: number, prompt: string): void {
    const path = this.pathOf(iteration, 'prompt.md');
    fs.mkdirSync(dirname(path), { recursive: true });
    fs.writeFileSync(path, prompt);
  }

  openLog(iteration: number, kind: 'agent' | 'checks'): Log {
    return new CappedLog(this.pathOf(iteration, `${kind}.log`), kind === 'checks' ? 'a' : 'w');
  }

  readNotes(lane: string): string {
    return (readIfPresent(this.#keyed('notes', lane)) ?? readIfPresent(this.#keyed('notes', '')))?.toString() ?? '';
  }

  saveNotes(lane: string, notes: string): void {
    if (notes !== this.readNotes(lane)) replaceFile(this.#keyed('notes', lane), notes);
  }

  readUserCopy(path: string): Uint8Array | undefined {
    return readIfPresent(this.#keyed('user-copies', path));
  }

  saveUserCopy(path: string, bytes: Uint8Array): void {
    replaceFile(this.#keyed('user-copies', path), bytes);
  }

  /** Notes and user copies, for another machine: in base64, by path. */
  sharedFiles(): Record<string, string> {
    const paths = SHARED_FOLDERS.flatMap((folder) =>
      listIfPresent(join(this.#directory, folder)).map((name) => `${folder}/${name}`),
    );
    const whole = paths.filter((path) => !path.endsWith('.draft'));
    return Object.fromEntries(whole.map((path) => [path, fs.readFileSync(join(this.#directory, path), 'base64')]));
  }

  replaceSharedFiles(files: Record<string, string>): void {
    for (const folder of SHARED_FOLDERS) fs.rmSync(join(this.#directory, folder), { recursive: true, force: true });
    for (const [path, text] of Object.entries(files)) {
      replaceFile(join(this.#directory, path), Buffer.from(text, 'base64'));
    }
  }

  #keyed(folder: string, key: string): string {
    return join(this.#directory, folder, fileNameOf(key));
  }
}

/** As `sharedFiles` names it. */
export function userCopyPath(path: string): string {
  return `user-copies/${fileNameOf(path)}`;
}

function fileNameOf(key: string): string {
  return key === '' ? 'run' : createHash('sha256').update(key).digest('hex').slice(0, 16);
}

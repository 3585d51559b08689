import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import type { Log, Records } from '../core/ports/journal.ts';
import { readIfPresent, replaceFile } from '../system/durable-file.ts';
import { CappedLog } from './capped-log.ts';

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

  #keyed(folder: string, key: string): string {
    const name = key === '' ? 'run' : createHash('sha256').update(key).digest('hex').slice(0, 16);
    return join(this.#directory, folder, name);
  }
}

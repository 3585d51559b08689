import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';
import type { Inbox, InboxMessage } from '../core/ports/journal.ts';
import { listIfPresent, readIfPresent, replaceFile } from '../system/durable-file.ts';

type Unsent = { type: 'steer'; text: string } | { type: 'stop'; now: boolean };

/** One file a message, so anyone may post without the run's lock. It carries guidance and stops, and nothing else. */
export class FileInbox implements Inbox {
  readonly #directory: string;

  constructor(runDirectory: string) {
    this.#directory = join(runDirectory, 'inbox');
  }

  post(message: Unsent, id = `${Date.now()}-${randomUUID()}`): InboxMessage {
    replaceFile(this.#pathOf(id), JSON.stringify(message));
    return { ...message, id };
  }

  pending(): InboxMessage[] {
    const names = listIfPresent(this.#directory).filter((name) => name.endsWith('.json'));
    return names.flatMap((name) => this.#read(name.slice(0, -'.json'.length)));
  }

  hasGuidance(): boolean {
    return this.pending().some(({ type }) => type === 'steer');
  }

  remove(id: string): void {
    fs.rmSync(this.#pathOf(id), { force: true });
  }

  #read(id: string): InboxMessage[] {
    try {
      const { type, text, now } = JSON.parse(String(readIfPresent(this.#pathOf(id))));
      if (type === 'steer' && typeof text === 'string') return [{ id, type, text }];
      return type === 'stop' ? [{ id, type, now: now === true }] : [];
    } catch {
      return [];
    }
  }

  #pathOf(id: string): string {
    return join(this.#directory, `${id}.json`);
  }
}

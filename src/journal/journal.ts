import fs from 'node:fs';
import { dirname } from 'node:path';
import { EnvironmentError, messageOf } from '../core/errors.ts';
import type { NewEvent, RunEvent } from '../core/events.ts';
import { applyEvent } from '../core/fold.ts';
import type { Clock } from '../core/ports/clock.ts';
import type { Journal } from '../core/ports/journal.ts';
import { initialState, type RunState } from '../core/state.ts';
import { syncDirectory } from '../system/durable-file.ts';
import { withChecksum } from './checksum.ts';
import { journalPath, readJournal } from './read.ts';

type Listener = (event: RunEvent, state: RunState) => void;

/** Only the holder of the run's lock may have one. */
export class FileJournal implements Journal {
  readonly state: RunState;
  readonly #path: string;
  readonly #descriptor: number;
  readonly #clock: Clock;
  readonly #listeners: Listener[] = [];
  #failure?: EnvironmentError;

  static open(runDirectory: string, clock: Clock): FileJournal | undefined {
    const replay = readJournal(runDirectory);
    return replay && new FileJournal(runDirectory, clock, replay.state, replay.intactBytes);
  }

  static create(runDirectory: string, clock: Clock, start: NewEvent<'run-started'>): FileJournal {
    const event = { ...start, at: clock.now() };
    const journal = new FileJournal(runDirectory, clock, initialState(event), 0);
    journal.#append(event);
    syncDirectory(runDirectory);
    syncDirectory(dirname(runDirectory));
    return journal;
  }

  private constructor(runDirectory: string, clock: Clock, state: RunState, intactBytes: number) {
    this.state = state;
    this.#clock = clock;
    this.#path = journalPath(runDirectory);
    this.#descriptor = fs.openSync(this.#path, 'a');
    if (fs.fstatSync(this.#descriptor).size > intactBytes) fs.ftruncateSync(this.#descriptor, intactBytes);
  }

  record(newEvent: NewEvent): void {
    const event = { ...newEvent, at: this.#clock.now() };
    this.#append(event);
    applyEvent(this.state, event);
    for (const listener of this.#listeners) listener(event, this.state);
  }

  onEvent(listener: Listener): void {
    this.#listeners.push(listener);
  }

  close(): void {
    fs.closeSync(this.#descriptor);
  }

  #append(event: RunEvent): void {
    if (this.#failure) throw this.#failure;
    try {
      fs.writeFileSync(this.#descriptor, `${withChecksum(JSON.stringify(event))}\n`);
      fs.fdatasyncSync(this.#descriptor);
    } catch (error) {
      this.#failure = new EnvironmentError(
        `The journal ${this.#path} could not be written, so the run was stopped: ${messageOf(error)}.`,
        'Nothing is lost. Make room on that disk, then run the same command again.',
      );
      throw this.#failure;
    }
  }
}

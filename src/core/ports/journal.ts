import type { NewEvent } from '../events.ts';
import type { RunState } from '../state.ts';
import type { Cost } from './meter.ts';

export interface Journal {
  readonly state: RunState;
  /** The event is on disk, and folded into `state`, when this returns. After one failure it always throws. */
  record(event: NewEvent): void;
}

export type InboxMessage = { id: string } & ({ type: 'steer'; text: string } | { type: 'stop'; now: boolean });

export interface Inbox {
  /** Oldest first. */
  pending(): InboxMessage[];
  remove(id: string): void;
}

/** Keeps the head and the tail of any amount of output. */
export interface Log {
  write(chunk: Uint8Array | string): void;
  close(): void;
}

/** What a run keeps beside its journal. */
export interface Records {
  savePrompt(iteration: number, prompt: string): void;
  /** Iteration 0 holds what runs before the first one. Check logs are appended to. */
  openLog(iteration: number, kind: 'agent' | 'checks'): Log;
  /** A lane with no notes of its own starts from the run's. */
  readNotes(lane: string): string;
  saveNotes(lane: string, notes: string): void;
  /** The user's copy of a task file, as it was when last taken up. */
  readUserCopy(path: string): Uint8Array | undefined;
  saveUserCopy(path: string, bytes: Uint8Array): void;
}

/** What is going on right now. It is shown, and not recorded. */
export interface Activity {
  /** Unset outside an iteration. */
  iteration?: number;
  /** Untrusted text. */
  doing?: string;
  /** What the iteration has cost so far. */
  cost?: Cost;
}

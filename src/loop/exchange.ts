import { join } from 'node:path';
import type { Statements } from '../core/events.ts';
import type { Workspace } from '../core/ports/git.ts';
import { NOTES_BYTES } from '../core/prompt.ts';
import { readStatements } from '../core/statements.ts';
import { firstBytes } from '../core/text.ts';

// The files, outside the tree, that pass between loopctl and the agent.

const [PROMPT, NOTES, OUTBOX, PREVIOUS_DIFF] = ['prompt.md', 'notes.md', 'outbox', 'previous.diff'] as const;
const OUTBOX_BYTES = 1024 * 1024;

export function handOver(workspace: Workspace, files: { prompt: string; notes: string; diff?: string }): void {
  workspace.clearExchange();
  workspace.write('exchange', PROMPT, files.prompt);
  workspace.write('exchange', NOTES, files.notes);
  if (files.diff !== undefined) workspace.write('exchange', PREVIOUS_DIFF, files.diff);
}

export function previousDiffPath({ place }: Workspace): string {
  return join(place.exchange, PREVIOUS_DIFF);
}

export function exchangeVariables({ place }: Workspace): Record<string, string> {
  return {
    LOOP_PROMPT_FILE: join(place.exchange, PROMPT),
    LOOP_NOTES: join(place.exchange, NOTES),
    LOOP_OUTBOX: join(place.exchange, OUTBOX),
  };
}

export function statementsIn(workspace: Workspace, finalMessage: string): Statements {
  return readStatements(workspace.read('exchange', OUTBOX, OUTBOX_BYTES)?.toString() ?? '', finalMessage);
}

/** Undefined if the file is gone, or is no longer a plain file. */
export function notesIn(workspace: Workspace): string | undefined {
  const bytes = workspace.read('exchange', NOTES, NOTES_BYTES);
  return bytes && firstBytes(bytes.toString(), NOTES_BYTES);
}

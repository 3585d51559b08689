import { createHash } from 'node:crypto';
import type { AgentEvent, Decoder } from '../../core/ports/agent.ts';
import { parseOrUndefined } from '../json.ts';

const MOST_EVENTS = 100;
const LONGEST_MESSAGE = 16_000;
const LONGEST_TEXT = 4000;

/** Turns a reader of one agent's JSON events into a Decoder, whose output is bounded whatever a line holds. */
export function lineDecoder(decode: (event: unknown) => AgentEvent[]): Decoder {
  return {
    line(text) {
      const event = text.startsWith('{') ? parseOrUndefined(text) : undefined;
      if (event === undefined) return [];
      try {
        return decode(event).slice(0, MOST_EVENTS).map(bounded);
      } catch (error) {
        // JSON.parse takes deeper nesting than JSON.stringify can give back.
        if (error instanceof RangeError) return [];
        throw error;
      }
    },
  };
}

function bounded(event: AgentEvent): AgentEvent {
  if (event.type === 'usage' && event.usage.model) {
    return { ...event, usage: { ...event.usage, model: clip(event.usage.model, LONGEST_TEXT) } };
  }
  const limit = event.type === 'message' ? LONGEST_MESSAGE : LONGEST_TEXT;
  const fields = Object.entries(event).map(([key, value]) => [
    key,
    typeof value === 'string' ? clip(value, limit) : value,
  ]);
  return Object.fromEntries(fields);
}

/** Keeps both ends. The hash keeps texts that differ only in the middle from passing for repeats. */
export function clip(text: string, limit = LONGEST_MESSAGE): string {
  if (text.length <= limit) return text;
  const hash = createHash('sha256').update(text).digest('base64url').slice(0, 12);
  const kept = limit / 2 - 20;
  // The round trip makes a copy: a slice would keep the whole line in memory.
  return Buffer.from(`${text.slice(0, kept)}\n[cut ${hash}]\n${text.slice(-kept)}`).toString();
}

import cliTruncate from 'cli-truncate';
import stringWidth from 'string-width';
import wrapAnsi from 'wrap-ansi';
import type { Row } from './rows.ts';

const WIDEST = 110;
const LEAST_ROOM_FOR_TEXT = 24;

/** A row as lines of a terminal. Words are kept whole, so that paths and hosts can be copied. */
export function fit({ lead = '', text, aside, whole }: Row, columns: number): string[] {
  if (whole) return [lead + text];
  const indent = stringWidth(lead);
  const room = Math.max(1, widthOf(columns) - indent);
  const besideAside = room - stringWidth(aside ?? '') - 2;
  if (aside && besideAside >= LEAST_ROOM_FOR_TEXT) {
    const shortened = cliTruncate(text, besideAside);
    return [`${lead}${shortened}${' '.repeat(besideAside - stringWidth(shortened) + 2)}${aside}`];
  }
  const body = aside ? `${cliTruncate(text, room)}\n${aside.replace(/ {3,}/g, '  ')}` : text;
  const lines = wrapAnsi(body, room).split('\n');
  return lines.map((line, index) => (index === 0 ? lead : ' '.repeat(indent)) + line);
}

export function clip(line: string, columns: number): string {
  return cliTruncate(line, widthOf(columns));
}

// The last column stays empty, because terminals differ in what they do once it is filled.
function widthOf(columns: number): number {
  return Math.max(1, Math.min(columns - 1, WIDEST));
}

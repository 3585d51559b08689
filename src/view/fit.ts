import cliTruncate from 'cli-truncate';
import stringWidth from 'string-width';
import wrapAnsi from 'wrap-ansi';
import type { Row } from './rows.ts';

export const WIDEST = 110;
const LEAST_ROOM_FOR_TEXT = 24;

/** A row as lines of a terminal. */
export function fit({ lead = '', text, aside, whole }: Row, columns: number): string[] {
  if (whole) return [lead + text];
  const indent = stringWidth(lead);
  const room = Math.max(1, widthOf(columns) - indent);
  const besideAside = room - stringWidth(aside ?? '') - 2;
  if (aside && besideAside >= LEAST_ROOM_FOR_TEXT) return [`${lead}${inColumn(text, besideAside)}  ${aside}`];
  const body = aside ? `${shorten(text, room)}\n${aside.replace(/ {3,}/g, '  ')}` : text;
  const lines = wrapAnsi(body, room, { hard: true }).split('\n');
  return lines.map((line, index) => (index === 0 ? lead : ' '.repeat(indent)) + line);
}

export function inColumn(text: string, width: number): string {
  const shortened = shorten(text, width);
  return shortened + ' '.repeat(Math.max(0, width - stringWidth(shortened)));
}

export function clip(line: string, columns: number): string {
  return shorten(line, widthOf(columns));
}

// The last column stays empty, because terminals differ in what they do once it is filled.
function widthOf(columns: number): number {
  return Math.max(1, Math.min(columns - 1, WIDEST));
}

// cli-truncate goes a column over when its cut falls inside a wide character.
function shorten(text: string, width: number): string {
  const shortened = cliTruncate(text, width);
  return stringWidth(shortened) > width ? cliTruncate(text, width - 1) : shortened;
}

import { quote } from 'shell-quote';
import stripAnsi from 'strip-ansi';

const CONTROLS_AND_BIDI = /(?![\n\t])[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu;

/** Untrusted text with nothing left in it that a terminal would act on. Line breaks stay. */
export function printable(text: string): string {
  return stripAnsi(text).replaceAll('\r\n', '\n').replace(CONTROLS_AND_BIDI, '\uFFFD');
}

export function oneLine(text: string, maxLength = 200): string {
  const line = printable(text.slice(0, maxLength * 8))
    .replace(/\s+/g, ' ')
    .trim();
  return line.length > maxLength ? `${line.slice(0, maxLength - 1)}…` : line;
}

export function firstBytes(text: string, maxBytes: number): string {
  return Buffer.from(text)
    .subarray(0, maxBytes)
    .toString()
    .replace(/\uFFFD$/, '');
}

export function lastBytes(text: string, maxBytes: number): string {
  const bytes = Buffer.from(text);
  if (bytes.length <= maxBytes) return text;
  const tail = bytes.subarray(-maxBytes).toString();
  return `…${tail.replace(/^\uFFFD+/, '')}`;
}

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? '' : 's'}`;
}

export function listOf(names: string[], most = 5): string {
  const shown = names.slice(0, most).map((name) => oneLine(name, 120));
  return names.length > most ? `${shown.join(', ')} and ${names.length - most} more` : shown.join(', ');
}

export function quoted(text: string): string {
  return `"${oneLine(text, 100)}"`;
}

export function sentence(text: string): string {
  return /[.?!…]$/.test(text) ? text : `${text}.`;
}

export function dollars(usd: number): string {
  return `$${usd.toFixed(usd > 0 && usd < 0.01 ? 4 : 2)}`;
}

export function commandLine(...words: string[]): string {
  return quote(words);
}

import type { Style } from './style.ts';

/** One thing to say, before it is fitted to a terminal or a log. Untrusted text in it is printable already. */
export interface Row {
  /** A mark or a label. Further lines of the text hang under its end. */
  lead?: string;
  text: string;
  /** Figures that a terminal sets to the right, shortening the text to make room. */
  aside?: string;
  /** It is meant to be copied, so no line break is put into it. */
  whole?: boolean;
}

export const BLANK: Row = { text: '' };

const LABEL_WIDTH = 9;

export function labelled(style: Style, label: string, text: string): Row {
  return { lead: `  ${style.dim(label.padEnd(LABEL_WIDTH))}`, text };
}

/** For rows with no colour in them. */
export function plainLines({ lead = '', text, aside }: Row): string[] {
  const lines = (aside ? `${text} · ${aside.trim().replace(/ {2,}/g, ' · ')}` : text).split('\n');
  return lines.map((line, index) => `${index === 0 ? lead : ' '.repeat(lead.length)}${line}`.trimEnd());
}

export function plainText(rows: Row[]): string {
  return rows.flatMap(plainLines).join('\n');
}

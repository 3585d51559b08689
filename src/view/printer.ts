import { timestamp } from './figures.ts';
import { plainLines, plainText, type Row } from './rows.ts';
import { colours, isRichTerminal, PLAIN, type Style } from './style.ts';

export interface Printer {
  style: Style;
  /** Rows that have a time carry it on every line: local on a terminal, and otherwise in full. */
  print(rows: Row[], at?: number): void;
}

/** Prints a command's result. Colour and wrapping are loaded only for a terminal. */
export async function createPrinter(stream: NodeJS.WriteStream): Promise<Printer> {
  if (!isRichTerminal(stream)) return plainPrinter(stream);
  const [style, { fit }] = await Promise.all([colours(), import('./fit.ts')]);
  return {
    style,
    print(rows, at) {
      const time = at === undefined ? '' : `${new Date(at).toTimeString().slice(0, 5)} `;
      const lines = rows.flatMap((row) => fit(row, (stream.columns || 80) - time.length));
      stream.write(lines.map((line) => (line ? `${style.dim(time)}${line}\n` : '\n')).join(''));
    },
  };
}

export function plainPrinter(stream: NodeJS.WriteStream): Printer {
  return {
    style: PLAIN,
    print(rows, at) {
      if (rows.length > 0) stream.write(at === undefined ? `${plainText(rows)}\n` : stamped(at, rows));
    },
  };
}

/** Rows for a log file. Every line has the time, so no untrusted text can start one. */
function stamped(at: number, rows: Row[]): string {
  const time = timestamp(at);
  const lines = rows.flatMap(plainLines).filter((line) => line !== '');
  return lines.map((line) => `${time} ${line}\n`).join('');
}

import { timestamp } from './figures.ts';
import { plainLines, type Row } from './rows.ts';

/** Rows for a log file. Every line has the time, so no untrusted text can start one. */
export function stamped(at: number, rows: Row[]): string {
  const time = timestamp(at);
  const lines = rows.flatMap(plainLines).filter((line) => line !== '');
  return lines.map((line) => `${time} ${line}\n`).join('');
}

import { clip } from '../fit.ts';

const HIDE_CURSOR = '\u001B[?25l';
const SHOW_CURSOR = '\u001B[?25h';
// The line goes first, because tmux saves to its history a screen that is erased from the top.
const ERASE_FROM_HERE = '\r\u001B[K\u001B[J';
const inOnePiece = (text: string) => `\u001B[?2026h${text}\u001B[?2026l`;

/**
 * Lasting lines, and under them a panel that is drawn again and again.
 *
 * The cursor rests on an empty line above the panel. Counting lines back from below, as ora's own renderer does,
 * goes wrong once a resize has wrapped them; and an echoed ^C or Enter lands where it harms nothing.
 */
export class Screen {
  readonly #stream: NodeJS.WriteStream;
  #hasPanel = false;

  constructor(stream: NodeJS.WriteStream) {
    this.#stream = stream;
  }

  get columns(): number {
    return this.#stream.columns || 80;
  }

  get rows(): number {
    return this.#stream.rows || 24;
  }

  /** Goes at the next drawing. It leaves the cursor in view, as a signal may still kill the process outright. */
  placeholder(text: string): void {
    this.#stream.write(clip(text, this.columns));
    this.#hasPanel = true;
  }

  draw(lasting: string[], panel: string[]): void {
    const shown = panel.slice(0, Math.max(0, this.rows - 2));
    const parts = [this.#hasPanel ? ERASE_FROM_HERE : '', ...lasting.map((line) => `${line}\n`)];
    if (shown.length > 0) {
      parts.push(HIDE_CURSOR, ...shown.map((line) => `\n${clip(line, this.columns)}`), `\r\u001B[${shown.length}A`);
    } else if (this.#hasPanel) {
      parts.push(SHOW_CURSOR);
    }
    this.#hasPanel = shown.length > 0;
    const text = parts.join('');
    if (text) this.#stream.write(inOnePiece(text));
  }
}

type Paint = (text: string) => string;
export type Tone = 'good' | 'bad' | 'warn' | 'accent' | 'dim';
export type Style = Record<Tone | 'bold', Paint>;

const asItIs: Paint = (text) => text;

export const PLAIN: Style = { good: asItIs, bad: asItIs, warn: asItIs, accent: asItIs, dim: asItIs, bold: asItIs };

/** The terminal's own sixteen colours, so that its theme decides how they look. */
export async function colours(): Promise<Style> {
  const { Chalk } = await import('chalk');
  const { green, red, yellow, cyan, dim, bold } = new Chalk({ level: 1 });
  return { good: green, bad: red, warn: yellow, accent: cyan, dim, bold };
}

export function isRichTerminal(stream: NodeJS.WriteStream): boolean {
  return stream.isTTY === true && process.env.TERM !== 'dumb' && !process.env.NO_COLOR;
}

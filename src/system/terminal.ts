import { createInterface } from 'node:readline/promises';
import { execa } from 'execa';
import { Tail } from '../core/output.ts';

const KEPT_OUTPUT_BYTES = 16_000;
const COULD_NOT_RUN = 127;

/** One line from the person at the terminal. It is empty if they press Ctrl-C or Ctrl-D. */
export async function ask(question: string): Promise<string> {
  const lines = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<string>((resolve) => lines.once('close', () => resolve('')));
  try {
    return (await Promise.race([lines.question(question).catch(() => ''), closed])).trim();
  } finally {
    lines.close();
  }
}

/** Runs a command that may prompt the person, and keeps the end of what it prints. */
export async function runAtTheTerminal([program = '', ...args]: string[], cwd: string) {
  const tail = new Tail(KEPT_OUTPUT_BYTES);
  const env = { GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined };
  const child = execa(program, args, { cwd, env, stdin: 'inherit', all: true, buffer: false, reject: false });
  child.all.on('data', (chunk: Buffer) => {
    tail.push(chunk);
    process.stderr.write(chunk);
  });
  const { exitCode, originalMessage } = await child;
  if (originalMessage) console.error(originalMessage);
  return { code: exitCode ?? COULD_NOT_RUN, output: tail.text() };
}

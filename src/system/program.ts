import { execa } from 'execa';

export interface ProgramOptions {
  cwd?: string;
  /** The whole environment. */
  env?: NodeJS.ProcessEnv;
  input?: string | Uint8Array;
  timeoutMs?: number;
}

export interface ProgramResult {
  /** Undefined if it could not start, or was killed. */
  code?: number;
  stdout: Buffer;
  /** Or else why it did not run to its end. */
  stderr: string;
}

const DEFAULT_TIMEOUT_MS = 10 * 60_000;

/** Runs a trusted program to its end. It never throws. */
export async function runProgram(
  program: string,
  args: string[],
  options: ProgramOptions = {},
): Promise<ProgramResult> {
  const result = await execa(program, args, {
    cwd: options.cwd,
    env: options.env ?? process.env,
    extendEnv: false,
    ...(options.input === undefined ? { stdin: 'ignore' } : { input: options.input }),
    timeout: options.timeoutMs ?? DEFAULT_TIMEOUT_MS,
    // In its own process group, Ctrl-C at the terminal does not break it off halfway.
    detached: true,
    encoding: 'buffer',
    stripFinalNewline: false,
    maxBuffer: 1024 ** 3,
    reject: false,
  });
  const stderr = Buffer.from(result.stderr ?? [])
    .toString()
    .trim();
  return {
    code: result.exitCode,
    stdout: Buffer.from(result.stdout ?? []),
    stderr: stderr || result.shortMessage || '',
  };
}

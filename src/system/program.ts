import { type ChildProcess, spawn } from 'node:child_process';
import { messageOf } from '../core/errors.ts';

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

/**
 * Runs a trusted program to its end. It never throws.
 * Every command starts git, and execa alone takes as long to load as Node takes to start.
 */
export function runProgram(program: string, args: string[], options: ProgramOptions = {}): Promise<ProgramResult> {
  const { cwd, env, input, timeoutMs = DEFAULT_TIMEOUT_MS } = options;
  const stdout: Buffer[] = [];
  const stderr: Buffer[] = [];
  return new Promise<{ code?: number; why: string }>((resolve, reject) => {
    // In its own process group, Ctrl-C at the terminal does not break it off halfway.
    const child = spawn(program, args, { cwd, env, detached: true });
    const timer = setTimeout(() => giveUpOn(child), timeoutMs).unref();
    child.once('error', reject);
    child.once('close', (code, signal) => {
      clearTimeout(timer);
      if (child.killed) reject(new Error('it timed out'));
      else resolve({ code: code ?? undefined, why: signal ? `killed by ${signal}` : '' });
    });
    child.stdout.on('data', (chunk) => stdout.push(chunk));
    child.stderr.on('data', (chunk) => stderr.push(chunk));
    child.stdin.on('error', () => {}).end(input);
  })
    .catch((error) => ({ code: undefined, why: messageOf(error) }))
    .then(({ code, why }) => ({
      code,
      stdout: Buffer.concat(stdout),
      stderr: Buffer.concat(stderr).toString().trim() || why,
    }));
}

// What it started, such as ssh, may hold its output open after it has gone.
function giveUpOn(child: ChildProcess): void {
  child.kill();
  child.stdout?.destroy();
  child.stderr?.destroy();
}

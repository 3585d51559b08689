import { type ChildProcess, spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { constants } from 'node:os';
import type { Command, Launch } from '../core/ports/sandbox.ts';
import { inheritedDescriptorsCovered, openInput, openOutput } from './process-streams.ts';
import { descendantsOf, signalAll } from './process-tree.ts';

/** A shell, started ahead of need, that runs one untrusted command and then exits. */
export interface Supervisor {
  /** Undefined if it is waiting for its command, and otherwise what it printed as it failed. */
  failure(): Promise<string | undefined>;
  /** Resolves to the exit code. The command sees `launch.env` and nothing else of loopctl's environment. */
  run(launch: Launch, directory: string): Promise<number>;
  discard(): Promise<void>;
}

export interface SupervisorOptions {
  /** A command line that ends in SUPERVISOR_SHELL. */
  argv: string[];
  /** How many processes stand above the shell. */
  wrappers: number;
  /** For the wrappers, from FIRST_EXTRA_DESCRIPTOR on. The shell closes them. */
  descriptors?: number[];
  /** Shell commands to run first. */
  prelude?: string;
  /** Kills what the command left behind outside its process group, where the kernel does not. */
  sweep?: () => Promise<void>;
}

/** It reads its script from stdin, so that no command or variable shows in a process list. */
export const SUPERVISOR_SHELL = ['/bin/sh', '-s'];
export const FIRST_EXTRA_DESCRIPTOR = 4;

const GRACE_MS = 1000;
const SHELL_NAME = /^[A-Za-z_]\w*$/;

export function startSupervisor(options: SupervisorOptions): Supervisor {
  const [program = '', ...args] = options.argv;
  const [input, stdout, stderr] = [openInput(), openOutput(), openOutput()];
  const child = spawn(program, args, {
    stdio: inheritedDescriptorsCovered(['pipe', stdout.far, stderr.far, input.far, ...(options.descriptors ?? [])]),
    env: {},
    cwd: '/',
    // Its own session keeps the terminal, and the user's first Ctrl-C, away from it.
    detached: true,
  });
  stdout.handedOver();
  stderr.handedOver();
  const control = child.stdin as Socket;
  const exited = exitCodeOf(child);
  const ready = stdout.skipGreeting();
  control.on('error', () => {});
  control.write(`exec 4>&2 5<&- 2>/dev/null\n${options.prelude ?? ''}\necho\n`);
  control.unref();
  child.unref();

  return {
    async failure() {
      child.ref();
      await Promise.race([ready, exited]);
      if (child.pid !== undefined && child.exitCode === null && child.signalCode === null) return undefined;
      return stderr.takeText() || `${program} could not start.`;
    },
    async run(launch, directory) {
      input.write(launch.stdin ?? '');
      stdout.listen(launch.onStdout);
      stderr.listen(launch.onStderr);
      control.end(scriptFor(launch, directory));
      const callOff = endOnAbort(child, options.wrappers, launch.signal);
      const code = await exited;
      callOff();
      if (options.sweep && child.pid !== undefined) signalAll([-child.pid], 'SIGKILL');
      await options.sweep?.();
      for (const stream of [input, stdout, stderr]) stream.close();
      return code;
    },
    async discard() {
      child.ref();
      control.end();
      await exited;
      for (const stream of [input, stdout, stderr]) stream.close();
    },
  };
}

export function shellQuote(text: string): string {
  return `'${text.replaceAll('\0', '').replaceAll("'", `'\\''`)}'`;
}

// The braces keep a script that was cut short from running at all.
function scriptFor({ argv, env }: Command, directory: string): string {
  const exports = Object.entries(env)
    .filter(([name]) => SHELL_NAME.test(name))
    .map(([name, value]) => `command export ${name}=${shellQuote(value)}`);
  return [
    `{ cd ${shellQuote(directory)} 2>&4 || exit 126`,
    'unset OLDPWD',
    ...exports,
    `(exec ${argv.map(shellQuote).join(' ')}) <&3 2>&4 3<&- 4>&-`,
    'exit $?; }\n',
  ].join('\n');
}

function exitCodeOf(child: ChildProcess): Promise<number> {
  return new Promise((resolve) => {
    child.once('error', () => resolve(126));
    child.once('exit', (code, signal) => resolve(code ?? 128 + constants.signals[signal ?? 'SIGKILL']));
  });
}

function endOnAbort(child: ChildProcess, wrappers: number, signal: AbortSignal): () => void {
  let timer: NodeJS.Timeout | undefined;
  const below = (depth: number) => (child.pid === undefined ? [] : descendantsOf(child.pid, depth));
  const end = () => {
    signalAll(below(wrappers + 1), 'SIGTERM');
    timer = setTimeout(() => signalAll(below(wrappers), 'SIGKILL'), GRACE_MS);
  };
  if (signal.aborted) end();
  else signal.addEventListener('abort', end, { once: true });
  return () => {
    signal.removeEventListener('abort', end);
    clearTimeout(timer);
  };
}

import { spawn, spawnSync } from 'node:child_process';
import { randomInt } from 'node:crypto';
import type { Socket } from 'node:net';
import { setTimeout } from 'node:timers/promises';
import { processIds, readProcessFile, signalAll } from './process-tree.ts';
import { systemToolsPath } from './which.ts';

/** Finds a command's descendants where there is no PID namespace to hold them, by what they inherit. */
export interface Marker {
  /** Shell commands that mark the shell's children. */
  prelude: string;
  /** Call before the marked shell starts. What it returns kills all that are marked. */
  sweeper(): () => Promise<void>;
  close(): void;
}

const MOST_SWEEPS = 200;
const SWEEP_PAUSE_MS = 2;
/** Process ids do not come round again in less. */
const PID_REUSE_MS = 1000;

/** Also starts a watchdog, which kills the marked processes when loopctl dies. */
export function createMarker(): Marker {
  // The limit on resident memory has no effect on Linux, and unlike a variable it survives `env -i`.
  const kilobytes = randomInt(2 ** 40, 2 ** 42);
  const mark = String(kilobytes * 1024);
  const script = sweepScript(mark);
  const watchdog = spawn('/bin/sh', ['-c', 'eval "$(cat)"'], {
    stdio: ['pipe', 'ignore', 'ignore'],
    env: { PATH: systemToolsPath() },
    cwd: '/',
    detached: true,
  });
  const lifeline = (watchdog.stdin as Socket).on('error', () => {}).unref();
  lifeline.write(script);
  watchdog.unref();

  return {
    prelude: `ulimit -S -m ${kilobytes}; export LOOPCTL_PROCESS_${mark}=1`,
    sweeper: () => (process.platform === 'linux' ? linuxSweeper(mark) : async () => runScript(script)),
    close: () => void lifeline.end(),
  };
}

function linuxSweeper(mark: string): () => Promise<void> {
  const startedAt = performance.now();
  const earlier = new Set(processIds());
  const isMarked = (pid: number) => ['limits', 'environ'].some((name) => readProcessFile(pid, name).includes(mark));
  const isAlive = (pid: number) => /^State:\s*[^ZX\s]|^Threads:\s*(?!1$)\d/m.test(readProcessFile(pid, 'status'));
  return async () => {
    if (performance.now() - startedAt > PID_REUSE_MS) earlier.clear();
    for (let round = 0; round < MOST_SWEEPS; round++) {
      const marked = processIds().filter((pid) => !earlier.has(pid) && isMarked(pid) && isAlive(pid));
      if (signalAll(marked, 'SIGKILL') === 0) return;
      await setTimeout(SWEEP_PAUSE_MS);
    }
  };
}

function sweepScript(mark: string): string {
  // The brackets keep the search from finding itself.
  const pattern = `[${mark[0]}]${mark.slice(1)}`;
  const search =
    process.platform === 'linux'
      ? `grep -ls '${pattern}' /proc/[0-9]*/limits /proc/[0-9]*/environ | cut -d/ -f3`
      : `ps -axEww -o pid=,command= | awk '/${pattern}/ { print $1 }'`;
  return `for round in 1 2 3 4 5 6 7 8 9 10; do pids=$(${search}); [ -n "$pids" ] || break; kill -9 $pids; done\n`;
}

function runScript(script: string): void {
  spawnSync('/bin/sh', { input: script, env: { PATH: systemToolsPath() } });
}

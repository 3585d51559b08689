import fs from 'node:fs';
import { EnvironmentError } from '../core/errors.ts';
import type { Enclosure, Launch, Place } from '../core/ports/sandbox.ts';
import { emptyDirectory, isRealDirectory } from '../system/hostile-files.ts';
import type { Supervisor } from '../system/process.ts';
import type { Egress } from './egress.ts';
import type { Environment } from './options.ts';
import type { Outfit } from './outfit.ts';

/** What differs between kinds of sandbox. */
export interface Walls {
  treePath: string;
  egress?: Egress;
  pathInside?(path: string): string;
  /** A supervisor for this launch, and the variables that its surroundings call for. */
  admit(launch: Launch): Promise<{ supervisor: Supervisor; env: Environment }>;
  /** Called once the command is on its way. */
  prepareNext?(): void;
  close(): Promise<void>;
}

const TERMINATED = 143;

export function createEnclosure(place: Place, outfit: Outfit, walls: Walls): Enclosure {
  const { treePath, egress, pathInside = (path) => path } = walls;
  const baseEnvironment = outfit.environment(place, treePath, pathInside);
  const writable = [place.tree, place.home, place.exchange, outfit.caches];
  const closing = new AbortController();
  let running: Promise<unknown> = Promise.resolve();

  async function run(launch: Launch) {
    const { signal, release } = eitherSignal(launch.signal, closing.signal);
    try {
      if (signal.aborted) return { code: TERMINATED, refusedHosts: [] };
      reopen(writable);
      const { supervisor, env } = await walls.admit(launch);
      const failure = await supervisor.failure();
      if (failure !== undefined || signal.aborted) await supervisor.discard();
      if (failure !== undefined) {
        throw new EnvironmentError(`The sandbox could not start: ${failure}`, 'Run `loopctl doctor`.');
      }
      if (signal.aborted) return { code: TERMINATED, refusedHosts: [] };
      outfit.furnish(place.home);
      egress?.open(launch.hosts ?? []);
      const command = { argv: launch.argv.map(pathInside), env: { ...baseEnvironment, ...env, ...launch.env } };
      const exited = supervisor.run({ ...launch, ...command, signal }, treePath);
      walls.prepareNext?.();
      return { code: await exited, refusedHosts: egress?.shut() ?? [] };
    } finally {
      release();
      reopen(writable);
    }
  }

  return {
    treePath,
    pathInside,
    run(launch) {
      const exit = running.then(() => run(launch));
      running = exit.catch(() => {});
      return exit;
    },
    clearHome: () => emptyDirectory(place.home),
    async close() {
      if (closing.signal.aborted) return;
      closing.abort();
      await running;
      await walls.close();
    },
  };
}

// A process that takes the permissions off its own folders would lock out loopctl and every later process.
function reopen(folders: string[]): void {
  for (const folder of folders.filter(isRealDirectory)) fs.chmodSync(folder, fs.statSync(folder).mode | 0o700);
}

// AbortSignal.any holds on to every signal that it makes for as long as one source lives.
function eitherSignal(...sources: AbortSignal[]): { signal: AbortSignal; release(): void } {
  const controller = new AbortController();
  const abort = () => controller.abort();
  for (const source of sources) source.addEventListener('abort', abort);
  if (sources.some((source) => source.aborted)) abort();
  return {
    signal: controller.signal,
    release() {
      for (const source of sources) source.removeEventListener('abort', abort);
    },
  };
}

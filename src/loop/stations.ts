import { UsageError } from '../core/errors.ts';
import type { Revision } from '../core/events.ts';
import { usefulEnd } from '../core/output.ts';
import type { Workspace } from '../core/ports/git.ts';
import type { Enclosure, Sandbox } from '../core/ports/sandbox.ts';
import { CONFIG_FILE } from '../core/settings.ts';
import { listOf } from '../core/text.ts';
import type { Run } from './run.ts';
import { runShell } from './shell.ts';

/** A workspace, and the sandbox round it. */
export interface Station {
  workspace: Workspace;
  enclosure: Enclosure;
}

/** One station for each job, kept from item to item, and one for the last verification. */
export class Stations {
  readonly checkout: string;
  readonly #open: (name: string) => Station;
  readonly #stations = new Map<number | 'proof', Station>();

  constructor(sandbox: Sandbox, checkout: string, workspaceNamed: (name: string) => Workspace) {
    this.checkout = checkout;
    this.#open = (name) => {
      const workspace = workspaceNamed(name);
      return { workspace, enclosure: sandbox.enclose(workspace.place) };
    };
  }

  of(job: number | 'proof'): Station {
    const station = this.#stations.get(job) ?? this.#open(workspaceName(job));
    this.#stations.set(job, station);
    return station;
  }

  async close(): Promise<void> {
    await Promise.all([...this.#stations.values()].map(({ enclosure }) => enclosure.close()));
  }
}

export function workspaceName(job: number | 'proof'): string {
  return job === 'proof' ? job : `job-${job}`;
}

/** Makes the station's files equal to `revision`. Its work has been saved, so it can be made anew for new settings. */
export async function bringTo(run: Run, station: Station, revision: Revision): Promise<void> {
  if (station.workspace.wasMadeBy(recipeOf(run))) return station.workspace.reset(revision);
  await setUp(run, station, revision);
}

export async function setUp(run: Run, station: Station, revision: Revision, dependenciesFrom?: Workspace) {
  const { workspace, enclosure } = station;
  const { copy, setup } = run.settings.workspace;
  run.user.show({ doing: 'Preparing a workspace' });
  const atCheckoutPath = enclosure.treePath === run.stations.checkout;
  const leftOut = await workspace.fill(revision, { copy, dependenciesFrom, atCheckoutPath });
  if (leftOut.length > 0 && !setup) {
    throw new UsageError(
      `${listOf(leftOut)} cannot be copied: the workspace has another path here, so it would test your checkout's code.`,
      `Say how to make a new one, in ${CONFIG_FILE}: workspace: {setup: "python3 -m venv .venv && .venv/bin/pip install -e ."}`,
    );
  }
  if (setup) await runSetup(run, station, setup);
  if (run.interrupt.now.aborted) return;
  await workspace.finishSetup(recipeOf(run));
  if (setup) await workspace.reset(revision);
}

function recipeOf({ settings }: Run): string {
  return JSON.stringify([settings.workspace.copy, settings.workspace.setup]);
}

async function runSetup(run: Run, station: Station, setup: string): Promise<void> {
  run.user.show({ doing: `Setting up: ${setup}` });
  const { code, output, refusedHosts } = await runShell(run, station, setup, 0);
  if (code === 0 || run.interrupt.now.aborted) return;
  const hosts = refusedHosts.length > 0 ? ` The sandbox refused ${listOf(refusedHosts)}: see sandbox.hosts.` : '';
  throw new UsageError(
    `workspace.setup failed with exit ${code}:\n${usefulEnd(output)}`,
    `Mend that command in ${CONFIG_FILE}.${hosts}`,
  );
}

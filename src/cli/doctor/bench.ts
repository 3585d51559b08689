import fs from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Agent } from '../../core/ports/agent.ts';
import type { Meter } from '../../core/ports/meter.ts';
import type { Enclosure, Place } from '../../core/ports/sandbox.ts';
import { proveWithCanaries } from '../../sandbox/canaries.ts';
import { createSandbox } from '../../sandbox/create.ts';
import { packagePath } from '../../system/package.ts';
import { startTrialMeter } from './meter.ts';
import type { Patient } from './project.ts';

/** A sandbox and a meter as a run would have them, round an empty workspace. */
export interface Bench {
  place: Place;
  enclosure: Enclosure;
  meter: Meter;
  prove(): Promise<string>;
  close(): Promise<void>;
}

export async function openBench(
  { checkout, settings }: Patient,
  agent: Agent | undefined,
  scratch: string,
  enabled: boolean,
): Promise<Bench> {
  const place = { tree: join(scratch, 'tree'), home: join(scratch, 'home'), exchange: join(scratch, 'exchange') };
  for (const folder of Object.values(place)) fs.mkdirSync(folder, { recursive: true });
  const meter = await startTrialMeter(scratch, settings.prices);
  const sandbox = await createSandbox({
    enabled,
    checkout,
    settings: settings.sandbox,
    reads: agent?.reads ?? [],
    hidden: [],
    ports: [meter.port],
    forbiddenHosts: settings.meter === 'proxy' ? (agent?.routes.map(({ upstream }) => upstream) ?? []) : [],
    cacheDirectory: join(scratch, 'cache'),
    binDirectory: packagePath('templates', 'bin'),
    env: process.env as Record<string, string>,
    home: homedir(),
  }).catch(async (error) => {
    await meter.close();
    throw error;
  });
  const enclosure = sandbox.enclose(place);
  return {
    place,
    enclosure,
    meter,
    async prove() {
      if (!enabled) return sandbox.summary;
      await proveWithCanaries(sandbox.enclose);
      return `${sandbox.kind} kept a test process from a file and a socket outside\n${sandbox.summary}`;
    },
    async close() {
      await enclosure.close();
      await meter.close();
    },
  };
}

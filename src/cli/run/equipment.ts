import fs from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { findAgent } from '../../agents/find.ts';
import { NO_COST } from '../../core/cost.ts';
import { UsageError } from '../../core/errors.ts';
import type { Cost, Ledger, Meter } from '../../core/ports/meter.ts';
import type { Sandbox } from '../../core/ports/sandbox.ts';
import type { AgentChoice } from '../../core/settings.ts';
import { commandLine, oneLine } from '../../core/text.ts';
import type { LabelledAgent } from '../../loop/run.ts';
import { openLedger } from '../../meter/ledger.ts';
import { startMeter } from '../../meter/meter.ts';
import { createSandbox } from '../../sandbox/create.ts';
import { systemClock as clock } from '../../system/clock.ts';
import { readIfPresent, replaceFile } from '../../system/durable-file.ts';
import { readTemplate } from '../../system/package.ts';
import type { RunRequest } from './attempt.ts';
import { withholdKeysOf } from './keys.ts';
import { namedOutside } from './named-files.ts';
import type { Plan } from './plan.ts';

export interface Equipment {
  agents: LabelledAgent[];
  ledger: Ledger;
  meter: Meter;
  sandbox: Sandbox;
}

interface Needs {
  agents: LabelledAgent[];
  runId: string;
  /** Folders of git objects for the agent to read. */
  objects: string[];
  spent?(ledger: Ledger): Cost;
}

export function findAgents({ project, envWithKeys }: RunRequest, { settings }: Plan): Promise<LabelledAgent[]> {
  const user = { env: envWithKeys, home: homedir(), meter: settings.meter, checkout: project.repository.root };
  const find = async ({ agent: chosen = settings.agent, model }: AgentChoice) => {
    const agent = await findAgent({ agent: chosen, model }, user);
    withholdKeysOf(agent.routes);
    const name = typeof chosen === 'object' ? `command: ${oneLine(chosen.command)}` : agent.name;
    return { agent, label: agent.model ? `${name} (${agent.model})` : name };
  };
  return Promise.all([settings, ...settings.fallback].map(find));
}

/** Starts the meter and proves the sandbox. The caller closes the meter. */
export async function equip(request: RunRequest, plan: Plan, needs: Needs): Promise<Equipment> {
  const { agents, runId, objects, spent } = needs;
  const { project, options } = request;
  const { limits, prices } = plan.settings;
  const ledger = openLedger({ directory: project.catalogue.ledgerDirectory, run: runId, clock });
  const meter = await startMeter({
    ledger,
    limits,
    prices,
    clock,
    spent: spent?.(ledger) ?? NO_COST,
    env: process.env,
  });
  const checkout = project.repository.root;
  const upstreams = agents.flatMap(({ agent }) => agent.routes.map((route) => route.upstream));
  try {
    const sandbox = await createSandbox({
      enabled: options.sandbox !== false,
      checkout,
      settings: plan.settings.sandbox,
      reads: [...objects, ...agents.flatMap(({ agent }) => agent.reads), ...namedOutside(plan, checkout)],
      hidden: [project.repository.gitDirectory, project.stateRoot],
      ports: [meter.port],
      forbiddenHosts: plan.settings.meter === 'proxy' ? upstreams : [],
      cacheDirectory: project.cacheDirectory,
      binDirectory: installLoopCommand(join(project.cacheDirectory, 'bin')),
      env: process.env as Record<string, string>,
      home: homedir(),
    });
    return { agents, ledger, meter, sandbox };
  } catch (error) {
    await meter.close();
    throw withTheWayRound(error, request);
  }
}

// The package's own copy may lie in the checkout, which the workspace covers.
function installLoopCommand(directory: string): string {
  const [path, script] = [join(directory, 'loop'), readTemplate('bin/loop')];
  if (readIfPresent(path)?.toString() !== script) replaceFile(path, script);
  fs.chmodSync(path, 0o755);
  return directory;
}

function withTheWayRound(error: unknown, { task, options }: RunRequest): unknown {
  if (!(error instanceof UsageError) || options.sandbox === false) return error;
  const typed = process.argv.slice(2);
  const words = typed.includes('run') || typed.includes('resume') ? typed : ['run', task];
  const command = commandLine('loopctl', ...words, '--no-sandbox');
  return new UsageError(error.message, `${error.fix}\nOr let the agent reach all that you can: ${command}`);
}

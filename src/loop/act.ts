import { join } from 'node:path';
import { UNKNOWN_COST } from '../core/cost.ts';
import type { EventPayloads } from '../core/events.ts';
import { iterationAllowance } from '../core/limits.ts';
import type { Agent } from '../core/ports/agent.ts';
import type { Cost, MeterSession } from '../core/ports/meter.ts';
import type { Exit } from '../core/ports/sandbox.ts';
import type { Iteration } from '../core/state.ts';
import { exchangeVariables, notesIn, statementsIn } from './exchange.ts';
import type { StartedIteration } from './iteration.ts';
import type { Run } from './run.ts';
import { Transcript } from './transcript.ts';
import { Watch } from './watch.ts';

type Observed = Omit<EventPayloads['agent-finished'], 'iteration' | 'statements'> & { finalMessage: string };

/** Runs the agent under watch, and records how it ended. */
export async function act(run: Run, started: StartedIteration): Promise<void> {
  const { iteration, agent } = started;
  const watch = new Watch(run, iteration.number);
  const transcript = new Transcript(run.records.openLog(iteration.number, 'agent'), agent.decoder?.(), watch);
  const session = run.settings.meter === 'proxy' ? openSession(run, started, watch) : undefined;
  let exit: Exit;
  let metered: Cost | undefined;
  try {
    exit = await launch(run, started, { session, transcript, signal: watch.signal });
  } finally {
    transcript.close();
    watch.close();
    metered = await session?.close();
  }
  await agent.saveLogin(run.stations.of(iteration.started.job).workspace.place.home);
  if (watch.meterFailure) throw watch.meterFailure;

  const { failedTools, finalMessage } = transcript;
  const cost = metered ?? (await chargeReported(run, iteration, transcript));
  const ending = watch.cutEnding(cost) ?? transcript.ending(watch.lingered ? 0 : exit.code);
  await record(run, iteration, agent, { ending, cost, failedTools, refusedHosts: exit.refusedHosts, finalMessage });
}

/** For an agent that died with the last process. */
export async function recoverAct(run: Run, iteration: Iteration): Promise<void> {
  const { number, started } = iteration;
  const agent = run.agents.find(({ label }) => label === started.agent)?.agent;
  await record(run, iteration, agent, {
    ending: { kind: 'cut', reason: 'crash', detail: 'loopctl died while it was at work' },
    cost: run.ledger.recover(number, started.mark),
    failedTools: { count: 0 },
    refusedHosts: [],
    finalMessage: '',
  });
}

function openSession(run: Run, { iteration, agent }: StartedIteration, watch: Watch): MeterSession {
  return run.meter.open({
    iteration: iteration.number,
    routes: agent.routes,
    allowanceUsd: iterationAllowance(run.settings),
    onEvent: (event) => watch.onMeter(event),
  });
}

function launch(
  run: Run,
  { iteration, agent, prompt }: StartedIteration,
  { session, transcript, signal }: { session?: MeterSession; transcript: Transcript; signal: AbortSignal },
): Promise<Exit> {
  const { workspace, enclosure } = run.stations.of(iteration.started.job);
  const command = agent.command({ meter: session, home: workspace.place.home, treePath: enclosure.treePath });
  const variables = {
    LOOP_ITERATION: String(iteration.number),
    LOOP_ITEM: iteration.orientation.assignment?.title ?? '',
    LOOP_TASK_FILE: join(enclosure.treePath, run.journal.state.run.task),
    ...exchangeVariables(workspace),
  };
  workspace.willChange();
  return enclosure.run({
    argv: command.argv,
    env: { ...command.env, ...variables },
    stdin: prompt,
    hosts: agent.hosts,
    signal,
    onStdout: (chunk) => transcript.onStdout(chunk),
    onStderr: (chunk) => transcript.onStderr(chunk),
  });
}

async function chargeReported(run: Run, { number, started }: Iteration, { usage }: Transcript): Promise<Cost> {
  if (!usage) return UNKNOWN_COST;
  const cost = await run.meter.price(usage);
  run.ledger.charge({ id: `reported-${number}-${started.at}`, iteration: number, cost, at: run.clock.now() });
  return cost;
}

async function record(run: Run, iteration: Iteration, agent: Agent | undefined, observed: Observed): Promise<void> {
  const { workspace } = run.stations.of(iteration.started.job);
  const { finalMessage, ...seen } = observed;
  const notes = notesIn(workspace);
  if (notes !== undefined) run.records.saveNotes(iteration.orientation.lane, notes);
  // A command that never came to the meter may have paid some other way.
  const isUnmeasured = seen.cost.calls === 0 && !seen.cost.usd && (!agent?.decoder || run.settings.meter !== 'proxy');
  run.journal.record({
    type: 'agent-finished',
    iteration: iteration.number,
    ...seen,
    cost: isUnmeasured ? UNKNOWN_COST : seen.cost,
    statements: statementsIn(workspace, finalMessage),
  });
}

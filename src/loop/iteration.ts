import type { Decision } from '../core/decide.ts';
import { iterationAllowance } from '../core/limits.ts';
import { renderPrompt } from '../core/prompt.ts';
import { type Iteration, iterationOf, iterationsInFlight, nextIterationNumber, type RunState } from '../core/state.ts';
import { act, recoverAct } from './act.ts';
import { checkpoint } from './checkpoint.ts';
import { handOver, previousDiffPath } from './exchange.ts';
import { judge } from './judge.ts';
import { type LabelledAgent, type Run, situationOf } from './run.ts';
import { bringTo } from './stations.ts';

export interface StartedIteration extends LabelledAgent {
  iteration: Iteration;
  prompt: string;
}

/** Prepares a workspace, then counts the iteration. Undefined if a stop or another run's last iteration came first. */
export async function startIteration(
  run: Run,
  { orientation, agent: agentIndex }: Extract<Decision, { kind: 'iterate' }>,
): Promise<StartedIteration | undefined> {
  const { journal, settings } = run;
  const { state } = journal;
  const { label, agent } = run.agents[agentIndex] as LabelledAgent;
  const job = freeJob(state);
  const station = run.stations.of(job);
  const from = state.tip;
  await bringTo(run, station, from);
  station.enclosure.clearHome();
  await agent.furnish(station.workspace.place.home);
  const redone = orientation.move === 'redo' ? state.attempts.get(orientation.assignment?.key ?? '')?.last : undefined;
  const diff = redone && (await run.store.patch(redone.started.from.commit, redone.checkpoint.result.commit));
  if (run.interrupt.level) return undefined;

  const number = nextIterationNumber(state);
  const notes = run.records.readNotes(orientation.lane);
  const previousDiff = redone && previousDiffPath(station.workspace);
  const briefing = { iteration: number, orientation, brief: run.tasks.brief, notes, previousDiff };
  const prompt = renderPrompt(run.template, situationOf(run), briefing);
  handOver(station.workspace, { prompt, notes, diff });
  run.records.savePrompt(number, prompt);

  const mark = run.ledger.admitIteration(number, settings.limits.daily_iterations);
  if (mark === undefined) return undefined;
  const allowanceUsd = settings.remote ? iterationAllowance(settings) : undefined;
  journal.record({ type: 'oriented', iteration: number, orientation });
  journal.record({ type: 'iteration-started', iteration: number, job, agent: label, from, mark, allowanceUsd });
  return { iteration: iterationOf(state, number), label, agent, prompt };
}

export async function runIteration(run: Run, started: StartedIteration): Promise<void> {
  await run.lease?.sync();
  await act(run, started);
  const changes = await checkpoint(run, started.iteration);
  await run.inTurn(() => judge(run, started.iteration, changes));
  await run.lease?.sync();
}

/** Takes what the last process left unfinished through its remaining steps. */
export async function recover(run: Run): Promise<void> {
  const unfinished = iterationsInFlight(run.journal.state);
  for (const iteration of unfinished) if (!iteration.finished) await recoverAct(run, iteration);
  for (const iteration of unfinished) if (!iteration.checkpoint) await checkpoint(run, iteration);
  for (const iteration of unfinished) await judge(run, iteration);
}

function freeJob(state: RunState): number {
  const busy = new Set(iterationsInFlight(state).map(({ started }) => started.job));
  let job = 0;
  while (busy.has(job)) job += 1;
  return job;
}

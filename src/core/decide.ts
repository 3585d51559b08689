import { blockageOf, nextWork, openItems, stallOf, type Work } from './assign.ts';
import { type Availability, availableAgent } from './availability.ts';
import { auditDue, looksDone, proofDue, verdict } from './done.ts';
import type { Orientation } from './events.ts';
import { limitReached } from './limits.ts';
import { orient, orientAudit } from './orient.ts';
import type { Ending } from './outcome.ts';
import { stallSign } from './progress.ts';
import { commandFor, type Situation, taskChecks } from './situation.ts';
import { commandLine, oneLine, quoted, sentence } from './text.ts';

export type Decision =
  | { kind: 'iterate'; orientation: Orientation; agent: number }
  | { kind: 'await-jobs' }
  | { kind: 'verify' }
  | { kind: 'prove' }
  | Exclude<Availability, { kind: 'ready' }>;

const MOST_FAILURES = 3;

export function decide(situation: Situation): Decision {
  if (situation.interrupt === 'now') return end(interrupted(situation));
  const decision = decideAlone(situation);
  const othersAtWork = situation.state.inFlight.size > 0;
  return othersAtWork && decision.kind !== 'iterate' ? { kind: 'await-jobs' } : decision;
}

function decideAlone(situation: Situation): Decision {
  const { state } = situation;
  if (!isVerified(situation)) return { kind: 'verify' };
  if (state.inFlight.size === 0 && looksDone(situation)) {
    const decision = finish(situation);
    if (decision) return decision;
  }

  const work = nextWork(situation);
  if (state.inFlight.size > 0 && !work) return { kind: 'await-jobs' };
  const ending = needsApproval(situation) ?? blocked(situation, work) ?? obstacle(situation, work);
  return ending ? end(ending) : iterate(situation, orient(situation, work));
}

/** Undefined when the last verification leaves the agent something to mend. */
function finish(situation: Situation): Decision | undefined {
  const audit = auditDue(situation);
  if (audit && !limitReached(situation)) {
    const ending = needsApproval(situation) ?? agentFailed(situation) ?? stopping(situation);
    return ending ? end(ending) : iterate(situation, orientAudit(situation, audit));
  }
  if (proofDue(situation)) return { kind: 'prove' };

  const ending = verdict(situation);
  if (!ending) return undefined;
  if (ending.outcome === 'done') return end(ending);
  const { proof, toldOfWeakening } = situation.state;
  const hindrance = agentFailed(situation) ?? stalled(situation) ?? limitReached(situation);
  if (proof?.weakened && !toldOfWeakening && !hindrance) return undefined;
  return end(needsApproval(situation) ?? ending);
}

function iterate(situation: Situation, orientation: Orientation): Decision {
  const sign = stallSign(situation.state.steps.get(orientation.lane) ?? [], situation.settings.limits.stall);
  const availability = availableAgent(situation, { lastTry: sign?.triesLeft === 1 });
  return availability.kind === 'ready' ? { kind: 'iterate', orientation, agent: availability.agent } : availability;
}

const end = (ending: Ending): Decision => ({ kind: 'end', ending });

function isVerified(situation: Situation): boolean {
  const { verification, tip } = situation.state;
  const checks = taskChecks(situation);
  const ran = new Set(verification?.results.map((result) => result.command));
  return (
    checks.length === 0 || (verification?.commit === tip.commit && checks.every((check) => ran.has(check.command)))
  );
}

function obstacle(situation: Situation, work: Work | undefined): Ending | undefined {
  return agentFailed(situation) ?? stalled(situation, work) ?? limitReached(situation) ?? stopping(situation);
}

function needsApproval({ state }: Situation): Ending | undefined {
  if (!state.request) return undefined;
  const { argv, why } = state.request;
  return {
    outcome: 'needs-approval',
    reason: sentence(`The agent asks to run \`${oneLine(commandLine(...argv))}\`: ${oneLine(why)}`),
    next: commandFor(state, 'approve'),
  };
}

function blocked(situation: Situation, work: Work | undefined): Ending | undefined {
  const { state, items } = situation;
  const ending = (reason: string): Ending => ({
    outcome: 'blocked',
    reason: sentence(reason),
    next: `${commandFor(state, 'steer')} --message 'YOUR ANSWER' && ${commandFor(state, 'resume')}`,
  });
  if (work) return undefined;
  const open = openItems(items);
  const wholeTask = state.blocked.get('');
  if (open.length === 0) {
    return wholeTask === undefined ? undefined : ending(`A person is needed: ${oneLine(wholeTask, 400)}`);
  }
  if (open.some((item) => stallOf(situation, item))) return undefined;

  const waiting = open.filter((item) => blockageOf(situation, item) !== undefined);
  const needs = waiting
    .slice(0, 3)
    .map((item) => `${quoted(item.text)}: ${oneLine(blockageOf(situation, item) ?? '', 300)}`);
  if (waiting.length === 0) return ending('The open items all depend on one another, so none can start');
  const needed = ending(`A person is needed for ${needs.join('; and for ')}`);
  return waiting.every((item) => item.blocked) ? { ...needed, next: commandFor(state, 'run') } : needed;
}

function agentFailed({ state, settings }: Situation): Ending | undefined {
  const fatal = state.failures.find((failure) => failure.fatal);
  const failure = fatal ?? state.failures[MOST_FAILURES - 1];
  if (!failure) return undefined;
  const what = fatal ? 'The agent cannot work' : `The agent failed ${MOST_FAILURES} times in a row`;
  return {
    outcome: 'agent-failed',
    reason: sentence(`${what}: ${oneLine(failure.message, 400)}`),
    next: [...doctorFor(settings), commandFor(state, 'resume')].join(' && '),
  };
}

/** `doctor` starts no command agent, and knows nothing of a run's flags. */
function doctorFor({ agent, model }: Situation['settings']): string[] {
  if (typeof agent === 'object') return [];
  return [commandLine('loopctl', 'doctor', ...(agent ? ['--agent', agent] : []), ...(model ? ['--model', model] : []))];
}

function stalled(situation: Situation, work?: Work): Ending | undefined {
  const { state, settings, items } = situation;
  const ending = (reason: string): Ending => ({ outcome: 'stalled', reason, next: commandFor(state, 'resume') });
  const sign = stallSign(state.steps.get('') ?? [], settings.limits.stall);
  if (sign?.triesLeft === 0) return ending(sign.evidence);
  if (work) return undefined;
  const stuck = openItems(items).find((item) => stallOf(situation, item));
  return stuck && ending(`${stallOf(situation, stuck)?.evidence.slice(0, -1)}, on ${quoted(stuck.text)}.`);
}

function stopping(situation: Situation): Ending | undefined {
  return situation.interrupt || situation.state.stopRequested ? interrupted(situation) : undefined;
}

function interrupted({ state }: Situation): Ending {
  const next = commandFor(state, 'resume');
  if (state.stopRequested) return { outcome: 'interrupted', reason: 'A person stopped the run.', next, stopped: true };
  return { outcome: 'interrupted', reason: 'The run was interrupted, and its work so far is kept.', next };
}

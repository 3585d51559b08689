import type { AgentEnding, CheckResult, RunEvent } from './events.ts';
import { changedCode, iterationOf, type JudgedIteration, type RunState, runChangedCode, type Step } from './state.ts';

const FIRST_BACKOFF_MS = 10_000;
const LONGEST_BACKOFF_MS = 15 * 60_000;
const FURTHEST_RESET_MS = 366 * 24 * 60 * 60_000;

export function foldAgentEnding(state: RunState, { iteration, ending, at }: RunEvent<'agent-finished'>): void {
  const { agent } = iterationOf(state, iteration).started;
  if (ending.kind === 'usage-limit') {
    const earlier = state.usageLimits.get(agent);
    const hits = (earlier?.hits ?? 0) + 1;
    const { resetAt = at } = ending;
    const stated = resetAt > at && resetAt < at + FURTHEST_RESET_MS ? resetAt : undefined;
    const backoff = Math.min(FIRST_BACKOFF_MS * 2 ** (hits - 1), LONGEST_BACKOFF_MS);
    const guessingSince = stated ? undefined : (earlier?.guessingSince ?? at);
    state.usageLimits.set(agent, { message: ending.message, until: stated ?? at + backoff, guessingSince, hits });
    return;
  }
  // Another job's success does not lift a limit that has yet to reset.
  if ((state.usageLimits.get(agent)?.until ?? 0) <= at) state.usageLimits.delete(agent);

  if (ending.kind === 'failed') state.failures.push({ message: ending.message, fatal: ending.fatal, at });
  else if (!wasInterrupted(ending)) state.failures = state.failures.filter((failure) => failure.fatal);
  if (ending.kind === 'cut' && ending.refusal) state.refusal = { ...ending.refusal, at };
}

export function foldJudgement(state: RunState, judged: RunEvent<'judged'>): void {
  const record = iterationOf(state, judged.iteration);
  const { finished, checkpoint } = record;
  if (!finished || !checkpoint) throw new Error('An iteration was judged before its checkpoint.');
  const iteration = Object.assign(record, { finished, checkpoint, judged });

  state.inFlight.delete(iteration.number);
  if (judged.givenBack) {
    state.iterations.delete(iteration.number);
    return;
  }
  state.tip = judged.tip;
  state.items = judged.items;
  state.proof = undefined;
  if (!judged.setAside) state.verification = { commit: judged.tip.commit, results: judged.results };

  foldStep(state, iteration);
  foldItems(state, iteration);
  foldStatements(state, iteration);
  foldReading(state, iteration);
}

export function foldProof(state: RunState, proof: RunEvent<'proved'>): void {
  state.proof = proof;
  state.tip = proof.tip;
  state.items = proof.items;
  if (state.verification) state.verification.commit = proof.tip.commit;
  for (const item of proof.undone) state.closedItems.delete(item.id);
  const lastStep = state.steps.get('')?.at(-1);
  lastStep?.failures.push(...failuresIn(proof.results));
}

function foldStep(state: RunState, iteration: JudgedIteration): void {
  const { orientation, started, checkpoint, judged } = iteration;
  const fingerprint = judged.setAside ? checkpoint.result.fingerprint : judged.tip.fingerprint;
  const progress = changedCode(iteration) && !state.fingerprints.has(fingerprint);
  // The redo of a result that was set aside may rightly come to the same files.
  if (!judged.setAside) state.fingerprints.add(fingerprint);

  const firstClosings = judged.closed.filter((item) => !state.everClosed.has(item.id));
  if (firstClosings.some((item) => progress || item.basis !== 'doubtful')) {
    state.steps.delete(orientation.lane);
    return;
  }
  const failures = failuresIn(judged.results);
  // Earlier work often covers later items, and an agent that finds them done is not stuck.
  const foundDone = firstClosings.length > 0 && failures.length === 0 && runChangedCode(state);
  if (!progress && (foundDone || !wasAFairTry(iteration))) return;

  const steps = state.steps.get(orientation.lane) ?? [];
  const changedFiles = checkpoint.result.commit !== started.from.commit;
  steps.push({ iteration: iteration.number, fingerprint, progress, changedFiles, failures });
  state.steps.set(orientation.lane, steps);
}

function wasAFairTry({ orientation, finished, judged }: JudgedIteration): boolean {
  const { ending, statements } = finished;
  const neededAPerson = statements.blocked !== undefined || statements.request !== undefined;
  const wasRefused = ending.kind === 'cut' && ending.refusal !== undefined;
  return hadItsTurn(ending) && !wasRefused && !neededAPerson && !judged.setAside && orientation.move !== 'audit';
}

// `until` is left out: it is meant to keep failing until the very end.
function failuresIn(results: CheckResult[]): Step['failures'] {
  return results
    .filter((result) => !result.passed && result.kind !== 'until')
    .map(({ command, kind, signature = '' }) => ({ command, kind, signature }));
}

function foldItems(state: RunState, iteration: JudgedIteration): void {
  const { orientation, finished, checkpoint, judged } = iteration;
  if (!judged.setAside) {
    for (const item of checkpoint.reopened) state.closedItems.delete(item.id);
  }
  for (const item of judged.closed) {
    state.closedItems.set(item.id, item);
    state.everClosed.add(item.id);
  }
  if (orientation.move === 'audit') {
    if (!hadItsTurn(finished.ending)) return;
    for (const item of orientation.assignment?.items ?? []) state.audited.add(item.id);
    return;
  }
  const key = orientation.assignment?.key ?? '';
  const earlier = state.attempts.get(key);
  const changed = earlier?.changed === true || (changedCode(iteration) && !judged.setAside);
  if (orientation.assignment?.items.every((item) => state.closedItems.has(item.id))) state.attempts.delete(key);
  else state.attempts.set(key, { count: (earlier?.count ?? 0) + 1, changed, last: iteration });
}

function foldStatements(state: RunState, { number, orientation, finished, checkpoint, judged }: JudgedIteration): void {
  const { done, blocked, request } = finished.statements;
  if (done && !orientation.assignment) state.taskClaimed = judged.broke.length === 0;
  if (blocked !== undefined) state.blocked.set(orientation.assignment?.key ?? '', blocked);
  if (request && !state.request) {
    const commit = judged.setAside ? checkpoint.result.commit : judged.tip.commit;
    state.request = { ...request, iteration: number, commit, started: false };
  }
}

/** What an orientation told the agent counts as read only if the agent got to act on it. */
function foldReading(state: RunState, iteration: JudgedIteration): void {
  const { orientation, started, finished } = iteration;
  if (hadItsTurn(finished.ending)) {
    state.notices = state.notices.filter((notice) => !orientation.notices.includes(notice.id));
    if (orientation.findings.some((finding) => finding.kind === 'weakened')) state.toldOfWeakening = true;
    state.unreviewed = state.unreviewed.filter((earlier) => earlier.judged.at > started.at);
  }
  state.unreviewed.push(iteration);
}

function hadItsTurn(ending: AgentEnding): boolean {
  return ending.kind === 'exited' || (ending.kind === 'cut' && !wasInterrupted(ending));
}

function wasInterrupted(ending: AgentEnding): boolean {
  return ending.kind === 'cut' && ['stop', 'crash', 'time'].includes(ending.reason);
}

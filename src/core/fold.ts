import { addCosts } from './cost.ts';
import type { CheckResult, EventType, RunEvent } from './events.ts';
import { foldAgentEnding, foldJudgement, foldProof } from './fold-iteration.ts';
import { initialState, iterationOf, type RunState, workedMs } from './state.ts';

/** These may follow a crash, and the time since then was not work. */
const BETWEEN_SESSIONS: EventType[] = ['approval-started', 'approval-settled', 'closed'];

export function fold([first, ...rest]: RunEvent[]): RunState {
  if (first?.type !== 'run-started') throw new Error('The first event must be run-started.');
  const state = initialState(first);
  for (const event of rest) applyEvent(state, event);
  return state;
}

/** Changes `state` in place, so that an event costs the same however long the run is. */
export function applyEvent(state: RunState, event: RunEvent): void {
  if (event.type === 'session-started') state.workedMs += event.lostMs;
  else if (!BETWEEN_SESSIONS.includes(event.type)) state.workedMs = workedMs(state, event.at);
  state.lastEventAt = event.at;
  state.waiting = undefined;

  switch (event.type) {
    case 'session-started':
      startSession(state, event);
      break;
    case 'checks-found':
      state.foundChecks = event;
      break;
    case 'taken-up':
      state.tip = event.tip;
      state.items = event.items;
      state.fingerprints.add(event.tip.fingerprint);
      for (const { id } of event.reopened ?? []) state.closedItems.delete(id);
      state.notices = [...state.notices.filter((notice) => notice.text !== event.notice.text), event.notice];
      state.taskClaimed = false;
      state.proof = undefined;
      personActed(state);
      break;
    case 'steered':
      state.inboxIds.add(event.notice.id);
      if (event.notice.kind === 'guidance') state.guidance.push(event);
      state.notices.push(event.notice);
      state.taskClaimed = false;
      personActed(state);
      break;
    case 'stop-requested':
      state.inboxIds.add(event.id);
      state.stopRequested = true;
      break;
    case 'verified':
      state.verification = { commit: state.tip.commit, results: event.results };
      notePasses(state, state.tip.tree, event.results);
      break;
    case 'oriented':
      state.oriented = event;
      break;
    case 'iteration-started':
      startIteration(state, event);
      break;
    case 'agent-finished':
      iterationOf(state, event.iteration).finished = event;
      state.cost = addCosts(state.cost, event.cost);
      foldAgentEnding(state, event);
      break;
    case 'checkpointed': {
      const iteration = iterationOf(state, event.iteration);
      iteration.checkpoint = event;
      if (!iteration.orientation.parallel) state.tip = event.result;
      break;
    }
    case 'judged':
      notePasses(state, event.checkedTree, event.results);
      foldJudgement(state, event);
      break;
    case 'proved':
      foldProof(state, event);
      break;
    case 'waiting':
      state.waiting = event;
      break;
    case 'approval-started':
      if (state.request) state.request.started = true;
      break;
    case 'approval-settled':
      state.request = undefined;
      state.notices.push(event.notice);
      personActed(state);
      break;
    case 'ended':
      state.ending = event;
      state.lastEnding = event;
      state.active = false;
      state.stopRequested = false;
      break;
    case 'closed':
      state.closed = event;
      state.active = false;
      break;
  }
}

function startSession(state: RunState, event: RunEvent<'session-started'>): void {
  const inputsChanged = state.session !== undefined && state.session.inputs !== event.inputs;
  if (event.retry || inputsChanged) {
    personActed(state);
    state.verification = undefined;
    state.proof = undefined;
    state.usageLimits.clear();
  }
  if (inputsChanged) state.refusal = undefined;
  if (event.retry) state.stopRequested = false;
  if (event.retry && state.lastEnding?.outcome === 'unverified') {
    state.toldOfWeakening = false;
    state.taskClaimed = false;
    state.audited.clear();
  }
  state.session = event;
  state.items = event.items;
  state.active = true;
  state.ending = undefined;
  state.failures = [];
}

function personActed(state: RunState): void {
  state.ending = undefined;
  state.steps.clear();
  state.blocked.clear();
}

function startIteration(state: RunState, started: RunEvent<'iteration-started'>): void {
  if (state.oriented?.iteration !== started.iteration) throw new Error('An iteration started with no orientation.');
  const { orientation } = state.oriented;
  state.iterations.set(started.iteration, { number: started.iteration, orientation, started });
  state.inFlight.add(started.iteration);
}

function notePasses(state: RunState, tree: string, results: CheckResult[]): void {
  if (results.length === 0) return;
  const passed = state.passedOn.get(tree) ?? new Set();
  for (const result of results) {
    if (result.passed) passed.add(result.command);
    else passed.delete(result.command);
  }
  state.passedOn.set(tree, passed);
}

import { countItems, refOf } from '../../src/core/assign.ts';
import { decide } from '../../src/core/decide.ts';
import { finalChecks } from '../../src/core/done.ts';
import { JOURNAL_VERSION } from '../../src/core/events.ts';
import { bookkeepingTest, fingerprintAfter, START_FINGERPRINT } from '../../src/core/fingerprint.ts';
import { applyEvent, fold } from '../../src/core/fold.ts';
import { isGivenBack, judgeClaims, ownCheckFails, passedBefore } from '../../src/core/judge.ts';
import { signatureOf, usefulEnd } from '../../src/core/output.ts';
import { DEFAULT_SETTINGS } from '../../src/core/settings.ts';
import { itemChecks, taskChecks } from '../../src/core/situation.ts';
import { iterationOf, nextIterationNumber } from '../../src/core/state.ts';

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const NOON = Date.UTC(2026, 11, 15, 12);

const isBookkeeping = bookkeepingTest(['task.md']);

export function item(id, more) {
  return { id, text: id, details: '', done: false, required: true, checks: [], dependsOn: [], ...more };
}

/** An agent that does some work and claims it. */
export function diligent({ files, number }) {
  files[`src/${number}.js`] = 'work';
  return { done: true };
}

/** An agent that takes these turns, and then the last one again and again. */
export function inTurn(...turns) {
  return (context) => {
    const turn = turns.length > 1 ? turns.shift() : turns[0];
    return typeof turn === 'function' ? turn(context) : turn;
  };
}

/**
 * Stands in for git, processes and the clock round the real decisions. Files are an object. A command is a function
 * of the files that returns what it prints when it fails. An agent changes the files and returns what it said.
 */
export class World {
  events = [];
  now = NOON;
  #commits = 0;

  constructor({ items = [], files = {}, commands = { test: () => {} }, limits, agents = ['main'], weakened, ...rest }) {
    const checks = 'test' in commands ? ['test'] : [];
    this.settings = { ...DEFAULT_SETTINGS, checks, ...rest, limits: { ...DEFAULT_SETTINGS.limits, ...limits } };
    this.items = items.map((entry) => (typeof entry === 'string' ? item(entry) : entry));
    Object.assign(this, { files, commands, agents, weakened, prose: items.length === 0 });
    const start = { commit: 'c0', tree: 't0', fingerprint: START_FINGERPRINT };
    const run = { id: 'r1', name: 'task', task: 'task.md', branch: 'loop/task', base: 'main', baseCommit: 'c0' };
    this.events.push({ type: 'run-started', version: JOURNAL_VERSION, ...run, start, carried: [], at: this.now });
    this.state = fold(this.events);
    this.startSession();
  }

  get situation() {
    const { state, settings, items, prose, agents, usage, interrupt, now } = this;
    return { state, settings, items, prose, agents, usage, interrupt, now };
  }

  get orientations() {
    return this.eventsOf('oriented').map((event) => event.orientation);
  }

  get moves() {
    return this.orientations.map((orientation) => orientation.move);
  }

  /** What the orientation of this iteration said. */
  told(number) {
    const { findings } = iterationOf(this.state, number).orientation;
    return findings.map(({ text, output = '' }) => `${text} ${output}`).join('\n');
  }

  eventsOf(type) {
    return this.events.filter((event) => event.type === type);
  }

  record(event) {
    this.events.push({ ...event, at: this.now });
    applyEvent(this.state, this.events.at(-1));
  }

  startSession(more) {
    const session = { flags: {}, inputs: 'same', retry: false, lostMs: 0, header: {}, items: countItems(this.items) };
    this.record({ type: 'session-started', ...session, ...more });
  }

  steer(text) {
    this.record({ type: 'steered', notice: { id: `n${this.events.length}`, kind: 'guidance', text } });
  }

  resume(agent) {
    this.startSession({ retry: true });
    return this.run(agent);
  }

  run(agent) {
    for (let decisions = 0; decisions < 10_000; decisions++) {
      const decision = this.decide();
      if (decision.kind === 'end') {
        this.record({ type: 'ended', ...decision.ending });
        return { ...decision.ending, iterations: this.state.iterations.size };
      }
      if (decision.kind === 'iterate') this.start(decision);
      else if (decision.kind === 'await-jobs') this.finish([...this.state.inFlight][0], agent);
      else if (decision.kind === 'prove') this.#prove();
      else this.#wait(decision);
    }
    throw new Error('The run never ended.');
  }

  decide() {
    const decision = decide(this.situation);
    if (decision.kind !== 'verify') return decision;
    this.record({ type: 'verified', results: this.#check(taskChecks(this.situation)) });
    return decide(this.situation);
  }

  start({ orientation, agent }) {
    const iteration = nextIterationNumber(this.state);
    this.record({ type: 'oriented', iteration, orientation });
    const start = { job: 0, agent: this.agents[agent], from: this.state.tip, mark: '' };
    this.record({ type: 'iteration-started', iteration, ...start });
  }

  finish(number, agent) {
    const { orientation, started } = iterationOf(this.state, number);
    const files = { ...this.files };
    const assigned = orientation.assignment?.items.map(({ id }) => id) ?? [];
    const act = agent({ number, files, orientation, item: assigned[0], agent: started.agent }) ?? {};
    const { done = false, summary = '', blocked, request, ticks = [], unticks = [], setAside } = act;
    this.now += act.takes ?? MINUTE;
    this.record({
      type: 'agent-finished',
      iteration: number,
      ending: act.ending ?? { kind: 'exited' },
      statements: { done, summary, blocked, request },
      cost: act.cost ?? { usd: 0, tokens: 0, calls: 0 },
      failedTools: act.failedTools ?? { count: 0 },
      refusedHosts: act.refusedHosts ?? [],
    });

    const claimed = this.items.filter(
      (entry) => !entry.done && (ticks.includes(entry.id) || (done && assigned.includes(entry.id))),
    );
    const reopened = this.items.filter((entry) => unticks.includes(entry.id));
    const result = this.#revision(files, claimed.length + reopened.length > 0);
    this.record({
      type: 'checkpointed',
      iteration: number,
      result,
      stat: { files: 0, insertions: 0, deletions: 0 },
      claimed: claimed.map(refOf),
      reopened: reopened.map(refOf),
      added: [],
      restored: act.restored ?? [],
      nestedRepositories: [],
    });
    if (setAside) {
      const nothing = { results: [], broke: [], closed: [], undone: [], setAside: { why: setAside, ref: 'refs/kept' } };
      return this.#judged(number, this.state.tip, nothing);
    }
    this.files = files;
    const iteration = iterationOf(this.state, number);
    const results = this.#check([...taskChecks(this.situation), ...itemChecks(claimed)]);
    const judgement = judgeClaims(this.state, iteration, results);
    this.#mark(judgement.closed, true);
    this.#mark(reopened, false);
    this.#judged(number, result, { results, ...judgement, givenBack: isGivenBack(iteration) });
  }

  #judged(iteration, tip, more) {
    this.record({ type: 'judged', iteration, tip, checkedTree: tip.tree, items: countItems(this.items), ...more });
  }

  #mark(refs, done) {
    for (const entry of this.items) if (refs.some(({ id }) => id === entry.id)) entry.done = done;
  }

  #revision(files, changedMarks) {
    const changes = Object.keys({ ...this.files, ...files })
      .map((path) => ({ path, before: this.files[path], after: files[path] }))
      .filter(({ before, after }) => before !== after);
    if (changes.length === 0 && !changedMarks) return this.state.tip;
    const code = changes.filter(({ path }) => !isBookkeeping(path));
    const fingerprint = fingerprintAfter(this.state.tip.fingerprint, code);
    return { commit: `c${++this.#commits}`, tree: `t${this.#commits}`, fingerprint };
  }

  #check(checks, place = {}) {
    return checks.map((check) => {
      const passed = { ...check, passed: true, code: 0, durationMs: 1 };
      const attempt = () => this.commands[check.command](this.files, place);
      const output = attempt();
      if (output === undefined) return passed;
      if (passedBefore(this.state, check) && attempt() === undefined) return { ...passed, flaky: true };
      return { ...passed, passed: false, code: 1, output: usefulEnd(output), signature: signatureOf(output) };
    });
  }

  #prove() {
    const results = this.#check(finalChecks(this.situation), { clean: true });
    const failed = results.filter((result) => !result.passed && result.item);
    const undone = failed.map((result) => ({ id: result.item, text: result.item, why: ownCheckFails(result) }));
    this.#mark(undone, false);
    const files = this.weakened?.(this.files);
    const weakened = files && { files, results: [] };
    this.record({ type: 'proved', tip: this.state.tip, results, weakened, undone, items: countItems(this.items) });
  }

  #wait({ until, why }) {
    this.record({ type: 'waiting', until, why });
    this.now = until;
  }
}

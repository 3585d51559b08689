import { JOURNAL_VERSION } from '../../src/core/events.ts';
import { fold } from '../../src/core/fold.ts';
import { DEFAULT_SETTINGS } from '../../src/core/settings.ts';
import { statusOf } from '../../src/core/status.ts';

export const HOSTILE = '<script>document.title="owned"</script><img src="/leak">\u001B]0;owned\u0007\u001B[2J\u202E';

const madeUpRevision = (number) => ({ commit: `c${number}`, tree: `t${number}`, fingerprint: `f${number}` });

export function check(passed, more = {}) {
  return { command: 'npm test', kind: 'check', passed, code: passed ? 0 : 1, durationMs: 900, ...more };
}

/** Writes the events of a run, a minute apart. */
export class Story {
  events = [];
  #at = Date.UTC(2026, 0, 5, 22);
  #items;
  #revision;

  /** `revision` gives the commit that an iteration leads to; 0 is the start. */
  constructor({ total = 3, header = {}, revision = madeUpRevision } = {}) {
    this.#revision = revision;
    this.#items = { done: 0, total };
    const run = { version: JOURNAL_VERSION, id: '1', name: 'task', task: 'task.md', branch: 'loop/task', base: 'main' };
    this.add('run-started', { ...run, baseCommit: revision(0).commit, start: revision(0), carried: [] });
    const usual = { agent: 'claude', billing: 'API key', subscription: false, metered: true, checks: ['npm test'] };
    const whole = { ...usual, limits: DEFAULT_SETTINGS.limits, jobs: 1, sandbox: 'on', warnings: [], ...header };
    this.add('session-started', { flags: {}, inputs: '', retry: false, lostMs: 0, header: whole, items: this.#items });
  }

  get state() {
    return fold(this.events);
  }

  get status() {
    const { state } = this;
    return statusOf(state, { running: state.active });
  }

  add(type, payload) {
    this.#at += 60_000;
    this.events.push({ type, ...payload, at: this.#at });
    return this;
  }

  start(iteration, title, { job = 0, mark = '', ...more } = {}) {
    const assignment = title ? { key: title, title, items: [{ id: title, text: title }] } : undefined;
    const usual = { move: 'next-item', why: 'It is open.', findings: [], parallel: false, lane: '', notices: [] };
    this.add('oriented', { iteration, orientation: { ...usual, assignment, ...more } });
    return this.add('iteration-started', {
      iteration,
      job,
      agent: 'claude',
      from: this.#revision(iteration - 1),
      mark,
    });
  }

  finish(iteration, { closes, basis = 'check', usd = 0.25, summary = '', finished, judged } = {}) {
    const cost = { usd, tokens: usd ? 50_000 : 0, calls: usd ? 5 : 0 };
    const statements = { done: closes !== undefined, summary };
    const quiet = { ending: { kind: 'exited' }, failedTools: { count: 0 }, refusedHosts: [] };
    this.add('agent-finished', { iteration, statements, cost, ...quiet, ...finished });

    const closed = closes ? [{ id: closes, text: closes, basis }] : [];
    const tip = this.#revision(iteration);
    const stat = { files: 1, insertions: 12, deletions: 3 };
    const untouched = { reopened: [], added: [], restored: [], nestedRepositories: [] };
    this.add('checkpointed', { iteration, result: tip, stat, claimed: closed, ...untouched });

    this.#items = { ...this.#items, done: this.#items.done + closed.length };
    const verdict = { results: [check(true)], broke: [], closed, undone: [], items: this.#items };
    return this.add('judged', { iteration, tip, checkedTree: tip.tree, ...verdict, ...judged });
  }

  end(outcome, reason = 'Every item is closed.', next = 'loopctl merge task.md') {
    return this.add('ended', { outcome, reason, next });
  }
}

/** A false claim, its repair, and an item with no check of its own. */
export function mendedRun() {
  const undone = [{ id: 'Write CSV', text: 'Write CSV', why: 'it broke `npm test`' }];
  const failed = { results: [check(false, { output: 'expected 2, got 3' })], broke: ['npm test'], undone };
  return new Story()
    .start(1, 'Parse dates')
    .finish(1, { closes: 'Parse dates' })
    .start(2, 'Write CSV')
    .finish(2, { summary: 'All done.', judged: failed })
    .start(3, 'Write CSV', { move: 'repair', why: 'Iteration 2 broke a check that passed before.' })
    .finish(3, { closes: 'Write CSV', usd: 0.5 })
    .start(4, 'Document it')
    .finish(4, { closes: 'Document it', basis: 'claim' })
    .end('done');
}

/** Hostile text in every field that an agent, a check or a task file can reach. */
export function hostileRun() {
  const statements = { done: true, summary: HOSTILE, blocked: HOSTILE, request: { why: HOSTILE, argv: [HOSTILE] } };
  const finished = { statements, ending: { kind: 'failed', message: HOSTILE }, refusedHosts: [HOSTILE] };
  const results = [check(false, { command: HOSTILE, output: HOSTILE })];
  return new Story({ header: { agent: HOSTILE, checks: [HOSTILE], warnings: [HOSTILE] } })
    .add('verified', { results })
    .add('steered', { notice: { id: 'n', kind: 'guidance', text: HOSTILE } })
    .start(1, HOSTILE, { move: 'repair', why: HOSTILE, findings: [{ kind: 'warning', text: HOSTILE }] })
    .finish(1, { closes: HOSTILE, finished, judged: { results, undone: [{ id: 'x', text: HOSTILE, why: HOSTILE }] } })
    .end('needs-approval', HOSTILE, HOSTILE);
}

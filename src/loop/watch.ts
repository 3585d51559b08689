import prettyMs from 'pretty-ms';
import { addCosts } from '../core/cost.ts';
import type { AgentEnding, CutReason } from '../core/events.ts';
import { iterationAllowance } from '../core/limits.ts';
import type { Cost, CostLimit, MeterEvent, ReportedUsage } from '../core/ports/meter.ts';
import { type FinishedCall, RepeatDetector } from '../core/repeats.ts';
import { workedMs } from '../core/state.ts';
import { oneLine } from '../core/text.ts';
import type { Run } from './run.ts';

/** For an agent that has printed its result to exit. */
const GRACE_MS = 3_000;

/** Ends an agent at its limits, and remembers why. */
export class Watch {
  meterFailure?: Error;
  /** It had finished, but had to be killed. */
  lingered = false;
  readonly #run: Run;
  readonly #iteration: number;
  readonly #repeats: RepeatDetector;
  readonly #over = new AbortController();
  readonly #stopListening: () => void;
  #ending?: AgentEnding;
  /** An agent may take a reply that was cut short for its last word, and a new iteration would fare no better. */
  #usedUp?: CostLimit;
  #lastSignOfLife: number;
  #hasFinished = false;

  constructor(run: Run, iteration: number) {
    this.#run = run;
    this.#iteration = iteration;
    this.#repeats = new RepeatDetector(run.settings.limits.repeats);
    this.#lastSignOfLife = run.clock.now();
    this.#stopListening = run.interrupt.onStopNow(() => this.#cut('stop', 'the run was stopped'));
    void this.#keepTime();
  }

  /** Aborts when the agent must end. */
  get signal(): AbortSignal {
    return this.#over.signal;
  }

  close(): void {
    this.#stopListening();
    this.#over.abort();
  }

  /** Undefined unless loopctl ended it. */
  cutEnding(cost: Cost): AgentEnding | undefined {
    const ending = this.#ending ?? (this.#usedUp && this.#refusal(this.#usedUp));
    // The next iteration gets a new allowance, which is of use unless not one call fitted in this one.
    const spentItsAllowance = ending?.kind === 'cut' && ending.refusal?.limit === 'iteration_usd' && cost.calls > 0;
    return spentItsAllowance ? { ...ending, refusal: undefined } : ending;
  }

  onSignOfLife(): void {
    this.#lastSignOfLife = this.#run.clock.now();
  }

  onDoing(doing: string): void {
    this.#run.user.show({ iteration: this.#iteration, doing });
  }

  onMeter(event: MeterEvent): void {
    this.onSignOfLife();
    if (event.type === 'charged') {
      this.#run.user.show({ iteration: this.#iteration, cost: event.total });
      this.onContext(event.contextTokens);
    }
    if (event.type === 'refused') this.#refuse(event.limit);
    if (event.type === 'used-up') this.#usedUp = event.limit;
    if (event.type === 'usage-limit') this.#end({ kind: event.type, message: event.message, resetAt: event.resetAt });
    if (event.type === 'access-denied') this.#end({ kind: 'failed', message: event.message, fatal: true });
    if (event.type === 'failed') {
      this.meterFailure = event.error;
      this.#over.abort();
    }
  }

  onContext(tokens: number): void {
    const limit = this.#run.settings.limits.context_tokens;
    if (tokens > limit) this.#cut('context', `its context grew to ${tokens} tokens, past the limit of ${limit}`);
  }

  onToolResult(finished: FinishedCall): void {
    const rounds = this.#repeats.add(finished);
    if (rounds) this.#cut('repeats', `it called \`${oneLine(finished.call)}\` ${rounds} times with the same result`);
  }

  /** Without the proxy, the agent's own figures are all there is to go by. */
  async onReportedUsage(usage: ReportedUsage): Promise<void> {
    const { settings, meter, journal, user } = this.#run;
    if (settings.meter !== 'reported') return;
    const cost = await meter.price(usage);
    const total = addCosts(journal.state.cost, cost);
    user.show({ iteration: this.#iteration, cost });
    if ((total.usd ?? 0) >= settings.limits.usd) this.#refuse('usd');
    else if (total.tokens >= (settings.limits.tokens ?? Number.POSITIVE_INFINITY)) this.#refuse('tokens');
    else if ((cost.usd ?? 0) >= (iterationAllowance(settings) ?? Number.POSITIVE_INFINITY)) {
      this.#cut('cost', 'it reached limits.iteration_usd');
    }
  }

  async onFinished(): Promise<void> {
    this.#hasFinished = true;
    await this.#run.clock.sleep(GRACE_MS, this.signal);
    this.lingered = !this.signal.aborted;
    this.#over.abort();
  }

  #refuse(limit: CostLimit): void {
    this.#end(this.#refusal(limit));
  }

  #refusal(limit: CostLimit): AgentEnding {
    const { settings } = this.#run;
    const value = (limit === 'iteration_usd' ? iterationAllowance(settings) : settings.limits[limit]) ?? 0;
    return { kind: 'cut', reason: 'cost', detail: `it reached limits.${limit}`, refusal: { limit, value } };
  }

  async #keepTime(): Promise<void> {
    const { clock, settings, journal } = this.#run;
    const { time, iteration_time, idle } = settings.limits;
    const startedAt = clock.now();
    const runEndsAt = startedAt + time - workedMs(journal.state, startedAt);
    while (!this.signal.aborted) {
      const now = clock.now();
      const idleAt = this.#lastSignOfLife + idle;
      if (now >= runEndsAt) this.#cut('time', `the run reached its ${prettyMs(time)} of working time`);
      if (now >= startedAt + iteration_time) this.#cut('iteration-time', `it ran for ${prettyMs(iteration_time)}`);
      if (now >= idleAt) this.#cut('idle', `it was idle for ${prettyMs(idle)}, with no output and no model traffic`);
      await clock.sleep(Math.min(runEndsAt, startedAt + iteration_time, idleAt) - now, this.signal);
    }
  }

  #cut(reason: CutReason, detail: string): void {
    if (this.#hasFinished) this.lingered = true;
    this.#end(this.#hasFinished ? undefined : { kind: 'cut', reason, detail });
  }

  #end(ending: AgentEnding | undefined): void {
    if (!this.signal.aborted) this.#ending = ending;
    this.#over.abort();
  }
}

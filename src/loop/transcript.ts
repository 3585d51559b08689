import type { AgentEnding, EventPayloads } from '../core/events.ts';
import { LineSplitter } from '../core/lines.ts';
import { Tail } from '../core/output.ts';
import type { AgentEvent, Decoder } from '../core/ports/agent.ts';
import type { Log } from '../core/ports/journal.ts';
import type { ReportedUsage } from '../core/ports/meter.ts';
import { lastBytes, oneLine, printable } from '../core/text.ts';
import type { Watch } from './watch.ts';

const KEPT_BYTES = 8_000;
const KEPT_ERROR_BYTES = 600;
const MOST_OPEN_CALLS = 200;
const CANNOT_START = [126, 127];

/** Reads one agent's output as it comes, in a fixed amount of memory. */
export class Transcript {
  readonly failedTools: EventPayloads['agent-finished']['failedTools'] = { count: 0 };
  usage?: ReportedUsage;
  readonly #log: Log;
  readonly #watch: Watch;
  readonly #lines?: LineSplitter;
  readonly #stdout = new Tail(KEPT_BYTES);
  readonly #stderr = new Tail(KEPT_ERROR_BYTES);
  readonly #openCalls = new Map<string, string>();
  #lastMessage = '';
  #error?: Extract<AgentEvent, { type: 'error' }>;
  #usageLimit?: Extract<AgentEvent, { type: 'usage-limit' }>;

  constructor(log: Log, decoder: Decoder | undefined, watch: Watch) {
    this.#log = log;
    this.#watch = watch;
    this.#lines =
      decoder &&
      new LineSplitter((line) => {
        for (const event of decoder.line(line)) this.#onEvent(event);
      });
  }

  get finalMessage(): string {
    return this.#lines ? this.#lastMessage : this.#stdout.text();
  }

  onStdout(chunk: Buffer): void {
    this.#log.write(chunk);
    this.#watch.onSignOfLife();
    this.#lines?.push(chunk);
    if (this.#lines) return;
    this.#stdout.push(chunk);
    this.#watch.onDoing(chunk.subarray(-200).toString().trimEnd().split('\n').at(-1) ?? '');
  }

  onStderr(chunk: Buffer): void {
    this.#log.write(chunk);
    this.#watch.onSignOfLife();
    this.#stderr.push(chunk);
  }

  close(): void {
    this.#lines?.flush();
    this.#log.close();
  }

  /** For an agent that ended by itself. */
  ending(code: number): AgentEnding {
    if (code === 0 && !this.#error) return { kind: 'exited' };
    if (this.#usageLimit) {
      const { message, resetAt } = this.#usageLimit;
      return { kind: 'usage-limit', message, resetAt };
    }
    if (this.#error) return { kind: 'failed', message: oneLine(this.#error.message, 600), fatal: this.#error.fatal };
    const said = oneLine(this.#stderr.text().trim() || lastBytes(this.finalMessage, KEPT_ERROR_BYTES), 600);
    return { kind: 'failed', message: `exit ${code}${said && `: ${said}`}`, fatal: CANNOT_START.includes(code) };
  }

  #onEvent(event: AgentEvent): void {
    switch (event.type) {
      case 'message':
        this.#lastMessage = lastBytes(event.text, KEPT_BYTES);
        this.#watch.onDoing(event.text);
        break;
      case 'tool-call': {
        const call = `${event.tool} ${event.input}`;
        if (this.#openCalls.size >= MOST_OPEN_CALLS) this.#openCalls.clear();
        this.#openCalls.set(event.id, call);
        this.#watch.onDoing(call);
        break;
      }
      case 'tool-result':
        this.#onResult(event);
        break;
      case 'usage':
        this.usage = event.usage;
        this.#watch.onReportedUsage(event.usage);
        break;
      case 'context':
        this.#watch.onContext(event.tokens);
        break;
      case 'usage-limit':
        this.#usageLimit = event;
        break;
      case 'error':
        if (!this.#error?.fatal) this.#error = event;
        break;
      case 'finished':
        this.#watch.onFinished();
        break;
    }
  }

  #onResult({ id, output, failed }: Extract<AgentEvent, { type: 'tool-result' }>): void {
    const call = this.#openCalls.get(id);
    this.#openCalls.delete(id);
    if (call === undefined) return;
    if (failed) {
      this.failedTools.count += 1;
      this.failedTools.last = { call: oneLine(call), output: printable(lastBytes(output.trim(), KEPT_ERROR_BYTES)) };
    }
    this.#watch.onToolResult({ call, output, failed });
  }
}

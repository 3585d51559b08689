export type Provider = 'anthropic' | 'openai' | 'google';

export interface Route {
  provider: Provider;
  /** As that provider's SDK takes a base URL: with /v1 for OpenAI, without a version for the others. */
  upstream: string;
  /** The real credential. Without one, the agent's own login is passed on. */
  key?: { value: string; bearer?: boolean };
}

export interface Cost {
  /** Null when nothing could measure it. */
  usd: number | null;
  tokens: number;
  calls: number;
  /** Some of it is for a reply that was cut or had no usage, or a reservation left open by a crash. */
  estimated?: boolean;
  /** Models charged at an assumed price. */
  assumed?: string[];
}

export type CostLimit = 'usd' | 'tokens' | 'iteration_usd' | 'daily_usd' | 'monthly_usd';

export type MeterEvent =
  /** Bytes are moving; at most a few of these a second. */
  | { type: 'traffic' }
  /** A call was settled. `contextTokens` is the size of its input, cached or not; 0 if the provider did not say. */
  | { type: 'charged'; total: Cost; contextTokens: number }
  /** A request can never fit. It and all later ones in the session get the refusal that stops the agent. */
  | { type: 'refused'; limit: CostLimit }
  /** A reply took all that a limit had left, and was cut short there. The agent may still act on it. */
  | { type: 'used-up'; limit: CostLimit }
  | { type: 'usage-limit'; message: string; resetAt?: number }
  /** A bad login or key, or no credit, in the provider's words. */
  | { type: 'access-denied'; message: string }
  /** The ledger could not be written, so nothing more is forwarded. */
  | { type: 'failed'; error: Error };

export interface MeterAccess {
  /** Opens this session alone. */
  standInKey: string;
  /** To give the agent in place of each route's upstream. */
  baseUrls: Partial<Record<Provider, string>>;
}

export interface MeterSession extends MeterAccess {
  /** Cuts what is still in flight, settles it, and gives the session's total. */
  close(): Promise<Cost>;
}

export interface SessionOptions {
  iteration: number;
  routes: Route[];
  /** The most that this session may spend: reported as `iteration_usd` when it is met. */
  allowanceUsd?: number;
  onEvent(event: MeterEvent): void;
}

/** What an agent says that it used, for `meter: reported`. */
export interface ReportedUsage {
  usd?: number;
  model?: string;
  /** Without those read from or written to a cache. */
  inputTokens: number;
  outputTokens: number;
  cacheReadTokens?: number;
  cacheWriteTokens?: number;
}

export interface Meter {
  /** Where it listens, on 127.0.0.1. */
  readonly port: number;
  open(options: SessionOptions): MeterSession;
  /** Prices an agent's own figures, from its tokens where it gives no cost. It records nothing. */
  price(usage: ReportedUsage): Promise<Cost>;
  close(): Promise<void>;
}

/** A position in the ledger, to be kept in the journal. */
export type LedgerMark = string;

export interface PeriodUsage {
  dailyIterations: number;
  dailyUsd: number;
  monthlyUsd: number;
}

/** One run's view of the repository's ledger, which several processes write at once. */
export interface Ledger {
  /** Counts an iteration, unless that would pass `dailyLimit` across all runs. */
  admitIteration(iteration: number, dailyLimit?: number): LedgerMark | undefined;
  giveBackIteration(iteration: number): void;
  /** What this run's iteration has cost since its mark, with open reservations in full. It writes nothing. */
  costSince(iteration: number, mark: LedgerMark): Cost;
  /** As costSince, and settles in full what a crash left open. */
  recover(iteration: number, mark: LedgerMark): Cost;
  /** Records spend that did not pass through this machine's meter, once for each id. */
  charge(entry: { id: string; iteration: number; cost: Cost; at: number }): void;
  /** All runs, in the current UTC day and month. Settled spend only. */
  usage(): PeriodUsage;
}

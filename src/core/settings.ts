export const AGENT_NAMES = ['claude', 'codex', 'gemini', 'opencode'] as const;
export type AgentName = (typeof AGENT_NAMES)[number];

export interface AgentChoice {
  /** Unset: the first of AGENT_NAMES on PATH. */
  agent?: AgentName | { command: string };
  model?: string;
}

/** Named as in loop.config.yaml. Times are in milliseconds. */
export interface Limits {
  iterations: number;
  usd: number;
  tokens?: number;
  time: number;
  iteration_time: number;
  iteration_usd?: number;
  idle: number;
  wait: number;
  stall: number;
  repeats: number;
  context_tokens: number;
  daily_iterations?: number;
  daily_usd?: number;
  monthly_usd?: number;
}

/** USD per million tokens. */
export interface Price {
  input: number;
  output: number;
  cache_read?: number;
  cache_write?: number;
}

export interface SandboxSettings {
  read: string[];
  hosts: string[];
  ports: number[];
  env: string[];
}

/** Flags over front matter over loop.config.yaml over the defaults. */
export interface Settings extends AgentChoice {
  /** The git remote that the run lives in; a flag only. */
  remote?: string;
  fallback: AgentChoice[];
  /** Unset: the project's usual test command. */
  checks?: string[];
  until?: string;
  protect: string[];
  may_change: string[];
  limits: Limits;
  prices: Record<string, Price>;
  meter: 'proxy' | 'reported';
  workspace: { copy: string[]; setup?: string };
  sandbox: SandboxSettings;
  prompt?: string;
  notify: { command?: string; url?: string };
  /** How many items may run at once. A flag only. */
  jobs: number;
}

export const CONFIG_FILE = 'loop.config.yaml';

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;

export const DEFAULT_SETTINGS: Settings = {
  fallback: [],
  protect: [],
  may_change: [],
  limits: {
    iterations: 20,
    usd: 20,
    time: 8 * HOUR,
    iteration_time: 30 * MINUTE,
    idle: 10 * MINUTE,
    wait: 6 * HOUR,
    stall: 3,
    repeats: 6,
    context_tokens: 150_000,
  },
  prices: {},
  meter: 'proxy',
  workspace: { copy: ['node_modules', '.venv', 'vendor'] },
  sandbox: { read: [], hosts: [], ports: [], env: [] },
  notify: {},
  jobs: 1,
};

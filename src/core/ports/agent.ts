import type { MeterAccess, ReportedUsage, Route } from './meter.ts';
import type { Command } from './sandbox.ts';

export type AgentEvent =
  /** Something that it said. The last one is its final message. */
  | { type: 'message'; text: string }
  /** `input` is the shell command, or else the tool's arguments as JSON, without free-text descriptions. */
  | { type: 'tool-call'; id: string; tool: string; input: string }
  | { type: 'tool-result'; id: string; output: string; failed: boolean }
  /** Its own total so far. Each one replaces the last. */
  | { type: 'usage'; usage: ReportedUsage }
  /** The size of its context, where it says so. */
  | { type: 'context'; tokens: number }
  | { type: 'usage-limit'; message: string; resetAt?: number }
  /** It has given up. `fatal` is a login or credit failure. */
  | { type: 'error'; message: string; fatal: boolean }
  /** It has printed its result, and should now exit. */
  | { type: 'finished' };

/** Reads one process's stdout. Lines are hostile, and it never throws. */
export interface Decoder {
  line(text: string): AgentEvent[];
}

/** An installed agent, with its model and credentials found. */
export interface Agent {
  /** One of AGENT_NAMES, or `command`. */
  readonly name: string;
  readonly model?: string;
  /** For the header: who pays, such as "API key (ANTHROPIC_API_KEY)". */
  readonly billing: string;
  /** True if dollars are API-equivalent, because a subscription pays. */
  readonly subscription: boolean;
  readonly routes: Route[];
  /** What starts its CLI, without arguments. Unset for a command agent. */
  readonly program?: string[];
  /** Paths that must be readable for its program to start. */
  readonly reads: string[];
  /** Hosts that it must reach directly, such as where its login is renewed. */
  readonly hosts: string[];
  /** Puts the user's instructions, skills, model settings and login into an empty private home. */
  furnish(home: string): Promise<void>;
  /** Saves for the user a login that was renewed in `home`, which is hostile and may be empty. */
  saveLogin(home: string): Promise<void>;
  /** `meter` is undefined under `meter: reported`. The prompt comes on stdin. */
  command(context: { meter?: MeterAccess; home: string; treePath: string }): Command;
  /** Unset for a command agent, whose stdout is its final message. */
  readonly decoder?: () => Decoder;
}

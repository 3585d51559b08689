import type { IncomingHttpHeaders } from 'node:http';

export type ApiName = 'anthropic' | 'responses' | 'chat' | 'gemini';

/** What a request says, whichever API it came through. */
export interface Question {
  model: string;
  stream: boolean;
  /** All that the user said before the first assistant turn. */
  prompt: string;
  /** The number of assistant turns so far. */
  turn: number;
  /** The output of every tool call so far, oldest first. */
  toolResults: string[];
  /** The names of the tools that the client offers. */
  tools: string[];
  outputCap?: number;
}

export interface ScriptedRequest extends Question {
  api: ApiName;
  /** Counts fresh contexts from 1. Later turns are matched to theirs by prompt. */
  conversation: number;
  path: string;
  headers: IncomingHttpHeaders;
  body: unknown;
  /** What it has been billed for so far. */
  usage: Usage;
}

/** `input` leaves out the cached tokens, and `output` includes `reasoning`. */
export interface Usage {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
  reasoning: number;
}

export interface Reply {
  text?: string;
  /** A call of the client's shell tool. */
  shell?: string;
  error?: { status: number; body?: unknown; headers?: Record<string, string> };
  /** Counts to report and bill in place of the measured ones. With `false` it is billed, but reports nothing. */
  usage?: Partial<Usage> | false;
  /** Really sends this many tokens, by putting filler before the text. */
  outputTokens?: number;
  /** The wait before the first byte. */
  delayMs?: number;
  /** The wait before each piece of a stream. */
  chunkDelayMs?: number;
}

export type Script = (request: ScriptedRequest) => Reply | Promise<Reply>;

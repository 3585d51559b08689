import type { ApiName, Question, Usage } from '../script.ts';

/** A reply that has been fitted to the request's output cap. */
export interface Answer {
  id: string;
  question: Question;
  text: string;
  shell?: string;
  truncated: boolean;
  /** Unset when the reply is to report none. */
  usage?: Usage;
}

export interface Frame {
  /** The SSE event's name, in the APIs that give one. */
  event?: string;
  data: unknown;
  /** The model's output that it carries, which is billed even if the stream is cut. */
  output?: string;
}

export interface Api<Body = never> {
  name: ApiName;
  path: RegExp;
  read(body: Body, path: string): Question;
  whole(answer: Answer): unknown;
  frames(answer: Answer, body: Body): Iterable<Frame>;
  error(status: number, message: string): unknown;
}

export type Content = string | { text?: string }[] | null | undefined;

const PIECE = /[\s\S]{1,64}/gu;
const SHELL_TOOL = /^(bash|shell|shell_command|run_shell_command|exec_command|exec)$/i;

export function textOf(content: Content): string {
  if (typeof content === 'string') return content;
  return (content ?? []).flatMap((part) => part.text ?? []).join('\n');
}

export function piecesOf(text: string): string[] {
  return text.match(PIECE) ?? [];
}

export function takeUntil<Item>(items: Item[], isEnd: (item: Item) => boolean): Item[] {
  const end = items.findIndex(isEnd);
  return end < 0 ? items : items.slice(0, end);
}

export function promptAndTurn(messages: { role: string; content: Content }[]): Pick<Question, 'prompt' | 'turn'> {
  const opening = takeUntil(messages, ({ role }) => role === 'assistant').filter(({ role }) => role === 'user');
  return {
    prompt: opening.map(({ content }) => textOf(content)).join('\n'),
    turn: messages.filter(({ role }) => role === 'assistant').length,
  };
}

/** The call of whichever shell tool the client offers. */
export function shellCall({ id, question, shell }: Answer) {
  if (shell === undefined) return undefined;
  const name = question.tools.find((tool) => SHELL_TOOL.test(tool)) ?? 'Bash';
  const input = name === 'exec_command' ? { cmd: shell } : { command: shell, description: 'Run a command' };
  return { id: `call_${id}`, name, input };
}

export function named<Data extends { type: string }>(data: Data, output?: string): Frame {
  return { event: data.type, data, output };
}

export function promptTokens(usage: Usage): number {
  return usage.input + usage.cacheRead + usage.cacheWrite;
}

export function openAiError(status: number, message: string): unknown {
  const code = status === 401 ? 'invalid_api_key' : null;
  return { error: { message, type: status < 500 ? 'invalid_request_error' : 'server_error', code } };
}

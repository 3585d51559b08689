import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { text } from 'node:stream/consumers';

export interface Block {
  type: string;
  id?: string;
  text?: string;
  input?: { command?: string };
}

export interface Message {
  role: 'user' | 'assistant';
  content: string | Block[];
}

export interface ModelReply {
  content: Block[];
  usage?: Record<string, number>;
}

export class ApiError extends Error {
  readonly status?: number;

  constructor(status: number | undefined, body: string) {
    super(body);
    this.status = status;
  }
}

const BASH = {
  name: 'Bash',
  description: 'Runs a shell command.',
  input_schema: { type: 'object', properties: { command: { type: 'string' } }, required: ['command'] },
};

/** One call of Anthropic's Messages API. It uses node:http because fetch would double the agent's start-up time. */
export async function callModel(model: string, messages: Message[]): Promise<ModelReply> {
  const { ANTHROPIC_BASE_URL, ANTHROPIC_API_KEY, ANTHROPIC_AUTH_TOKEN, CLAUDE_CODE_OAUTH_TOKEN } = process.env;
  if (!ANTHROPIC_BASE_URL) throw new Error('ANTHROPIC_BASE_URL is not set.');
  const token = ANTHROPIC_AUTH_TOKEN || CLAUDE_CODE_OAUTH_TOKEN;
  const credential = token ? { authorization: `Bearer ${token}` } : { 'x-api-key': ANTHROPIC_API_KEY ?? '' };
  const outgoing = request(`${ANTHROPIC_BASE_URL.replace(/\/$/, '')}/v1/messages`, {
    method: 'POST',
    agent: false,
    headers: { 'content-type': 'application/json', 'anthropic-version': '2023-06-01', ...credential },
  });
  outgoing.end(JSON.stringify({ model, max_tokens: 32_000, tools: [BASH], messages }));
  const [response] = (await once(outgoing, 'response')) as [IncomingMessage];
  const body = await text(response);
  if (response.statusCode !== 200) throw new ApiError(response.statusCode, body);
  return JSON.parse(body);
}

import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse, STATUS_CODES } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { messageOf } from '../core/errors.ts';
import type { Price } from '../core/settings.ts';
import { sendAnswer, sendJson, tokensIn } from './answer.ts';
import { anthropic } from './apis/anthropic.ts';
import type { Api } from './apis/api.ts';
import { chat } from './apis/chat.ts';
import { gemini } from './apis/gemini.ts';
import { responses } from './apis/responses.ts';
import { type Bill, billFor } from './bill.ts';
import type { Question, Script, ScriptedRequest } from './script.ts';

export { DEFAULT_PRICE } from './bill.ts';
export type { Reply, Script, ScriptedRequest } from './script.ts';

export interface ScriptedModelOptions {
  script: Script;
  /** By model, as in loop.config.yaml. Any other model costs DEFAULT_PRICE. */
  prices?: Record<string, Price>;
  /** If set, any other credential gets a 401. */
  key?: string;
}

export interface ScriptedModel {
  /** Without a path: OpenAI's clients want `/v1` added. */
  url: string;
  port: number;
  /** Every model call that passed the key check, oldest first. */
  requests: ScriptedRequest[];
  bill(): Bill;
  close(): Promise<void>;
}

const APIS: Api<unknown>[] = [anthropic, responses, chat, gemini];
const COUNT_TOKENS = /(\/count_tokens|\/input_tokens|:countTokens)$/;

/** A model provider on loopback whose replies come from a function. */
export async function startScriptedModel({ script, prices = {}, key }: ScriptedModelOptions): Promise<ScriptedModel> {
  const requests: ScriptedRequest[] = [];
  const conversationOf = conversationCounter();

  async function serve(incoming: IncomingMessage, response: ServerResponse) {
    const path = new URL(incoming.url ?? '/', 'http://localhost').pathname;
    const raw = await text(incoming);
    const api = APIS.find((candidate) => candidate.path.test(path));
    if (key !== undefined && credentialOf(incoming) !== key) {
      return sendJson(response, 401, (api ?? anthropic).error(401, 'The API key is invalid.'));
    }
    if (COUNT_TOKENS.test(path)) {
      return sendJson(response, 200, { input_tokens: tokensIn(raw.length), totalTokens: tokensIn(raw.length) });
    }
    if (!api) return sendJson(response, 404, anthropic.error(404, `Nothing is served at ${path}.`));

    const body: unknown = JSON.parse(raw);
    const question = api.read(body, path);
    const usage = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, reasoning: 0 };
    const conversation = conversationOf(question);
    const request = { ...question, api: api.name, conversation, path, headers: incoming.headers, body, usage };
    requests.push(request);

    const reply = await script(request);
    if (!reply.error) return sendAnswer(api, request, reply, response);
    const { status, headers, body: given } = reply.error;
    sendJson(response, status, given ?? api.error(status, STATUS_CODES[status] ?? 'Failed'), headers);
  }

  const server = createServer((incoming, response) => {
    serve(incoming, response).catch((error) => {
      if (response.headersSent) response.destroy();
      else sendJson(response, 400, anthropic.error(400, `The scripted model failed: ${messageOf(error)}`));
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;

  return {
    url: `http://127.0.0.1:${port}`,
    port,
    requests,
    bill: () => billFor(requests, prices),
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}

function conversationCounter(): (question: Question) => number {
  const byPrompt = new Map<string, number>();
  let count = 0;
  return ({ turn, prompt }) => {
    if (turn === 0) byPrompt.set(prompt, ++count);
    return byPrompt.get(prompt) ?? count;
  };
}

function credentialOf({ headers }: IncomingMessage): unknown {
  return headers['x-api-key'] ?? headers['x-goog-api-key'] ?? headers.authorization?.replace(/^Bearer /, '');
}

import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import { setImmediate, setTimeout } from 'node:timers/promises';
import type { Answer, Api } from './apis/api.ts';
import type { Reply, ScriptedRequest, Usage } from './script.ts';

const CHARACTERS_PER_TOKEN = 4;
const FILLER = 'pad ';

/** Sends a reply, and keeps `request.usage` at what is owed so far. It rejects if the client goes away. */
export async function sendAnswer(api: Api<unknown>, request: ScriptedRequest, reply: Reply, response: ServerResponse) {
  const gone = new AbortController();
  const { signal } = gone;
  response.on('close', () => gone.abort());

  const { answer, usage } = fitAnswer(request, reply);
  request.usage = { ...usage, output: 0, reasoning: 0 };
  if (response.destroyed) return;
  if (reply.delayMs) await setTimeout(reply.delayMs, undefined, { signal });
  if (!request.stream) {
    request.usage = usage;
    return sendJson(response, 200, api.whole(answer));
  }

  response.writeHead(200, { 'content-type': 'text/event-stream' });
  let streamed = 0;
  for (const { event, data, output } of api.frames(answer, request.body)) {
    if (output && reply.chunkDelayMs) await setTimeout(reply.chunkDelayMs, undefined, { signal });
    else if (output) await setImmediate(undefined, { signal });
    streamed += output?.length ?? 0;
    request.usage.output = Math.min(tokensIn(streamed), usage.output);
    const name = event ? `event: ${event}\n` : '';
    const flushed = response.write(`${name}data: ${typeof data === 'string' ? data : JSON.stringify(data)}\n\n`);
    if (!flushed) await once(response, 'drain', { signal });
  }
  request.usage = usage;
  response.end();
}

export function sendJson(response: ServerResponse, status: number, body: unknown, headers = {}): void {
  response.writeHead(status, { 'content-type': 'application/json', ...headers });
  response.end(typeof body === 'string' ? body : JSON.stringify(body));
}

export function tokensIn(characters: number): number {
  return Math.ceil(characters / CHARACTERS_PER_TOKEN);
}

function fitAnswer(request: ScriptedRequest, reply: Reply): { answer: Answer; usage: Usage } {
  const { text = '', shell, outputTokens } = reply;
  const given = reply.usage || {};
  const cap = request.outputCap ?? Number.POSITIVE_INFINITY;
  const { cacheRead = 0, cacheWrite = 0, reasoning = 0 } = given;

  const ownTokens = tokensIn(text.length + (shell?.length ?? 0));
  const wanted = given.output ?? outputTokens ?? ownTokens + reasoning;
  const output = Math.min(wanted, cap);
  const truncated = wanted > cap;
  const fillerTokens = Math.min((outputTokens ?? 0) - reasoning - ownTokens, cap);
  const padded = fillerTokens > 0 ? `${FILLER.repeat(fillerTokens).trimEnd()}\n${text}` : text;

  const uncached = tokensIn(JSON.stringify(request.body).length) - cacheRead - cacheWrite;
  const input = given.input ?? Math.max(uncached, 1);
  const usage = { input, output, cacheRead, cacheWrite, reasoning: Math.min(reasoning, output) };
  const answer = {
    id: randomBytes(8).toString('hex'),
    question: request,
    text: truncated ? padded.slice(0, cap * CHARACTERS_PER_TOKEN) : padded,
    shell: truncated ? undefined : shell,
    truncated,
    usage: reply.usage === false ? undefined : usage,
  };
  return { answer, usage };
}

import { createParser } from 'eventsource-parser';
import { describe, expect, test, vi } from 'vitest';
import { scriptedModel } from '../adapters/support.js';

const post = (url, body, options) => fetch(url, { method: 'POST', body: JSON.stringify(body), ...options });
const hello = [{ role: 'user', content: 'Hello' }];

async function payloads(response) {
  const text = await response.text();
  if (response.headers.get('content-type') === 'application/json') return [JSON.parse(text)];
  const found = [];
  createParser({ onEvent: ({ data }) => data !== '[DONE]' && found.push(JSON.parse(data)) }).feed(text);
  return found;
}

const APIS = [
  {
    api: 'anthropic',
    request: (stream, cap) => ['/v1/messages', { model: 'm', stream, max_tokens: cap, messages: hello }],
    usage: { input_tokens: 100, cache_read_input_tokens: 1000, output_tokens: 50 },
    capped: 'max_tokens',
  },
  {
    api: 'responses',
    request: (stream, cap) => ['/v1/responses', { model: 'm', stream, max_output_tokens: cap, input: 'Hello' }],
    usage: { input_tokens: 1100, input_tokens_details: { cached_tokens: 1000 }, output_tokens: 50 },
    capped: 'max_output_tokens',
  },
  {
    api: 'chat',
    request: (stream, cap) => [
      '/v1/chat/completions',
      { model: 'm', stream, stream_options: { include_usage: true }, max_completion_tokens: cap, messages: hello },
    ],
    usage: { prompt_tokens: 1100, completion_tokens: 50, completion_tokens_details: { reasoning_tokens: 20 } },
    capped: 'length',
  },
  {
    api: 'gemini',
    request: (stream, cap) => [
      `/v1beta/models/m:${stream ? 'streamGenerateContent?alt=sse' : 'generateContent'}`,
      { generationConfig: { maxOutputTokens: cap }, contents: [{ role: 'user', parts: [{ text: 'Hello' }] }] },
    ],
    usage: { promptTokenCount: 1100, cachedContentTokenCount: 1000, candidatesTokenCount: 30, thoughtsTokenCount: 20 },
    capped: 'MAX_TOKENS',
  },
];

const usageIn = (all) => all.flatMap((each) => each.usage ?? each.usageMetadata ?? each.response?.usage ?? []).at(-1);

describe.each(APIS)('$api', ({ api, request, usage, capped }) => {
  async function call(reply, stream, cap) {
    const model = await scriptedModel(() => reply, { prices: { m: { input: 2, output: 10, cache_read: 0.5 } } });
    const [path, body] = request(stream, cap);
    return { model, all: await payloads(await post(model.url + path, body)) };
  }

  test.each([true, false])('reports and bills usage (stream: %s)', async (stream) => {
    const reply = { text: 'Hi', usage: { input: 100, cacheRead: 1000, output: 50, reasoning: 20 } };
    const { model, all } = await call(reply, stream);
    expect(usageIn(all)).toMatchObject(usage);
    expect(model.requests).toMatchObject([{ api, model: 'm', prompt: 'Hello', turn: 0, conversation: 1 }]);
    expect(model.bill()).toEqual({ usd: (100 * 2 + 1000 * 0.5 + 50 * 10) / 1e6, tokens: 1150 });
  });

  test('stops at the output cap, and drops the tool call', async () => {
    const { model, all } = await call({ shell: 'make', outputTokens: 5000, usage: { input: 10 } }, true, 90);
    expect(model.bill().tokens).toBe(100);
    expect(JSON.stringify(all)).toContain(`"${capped}"`);
    expect(JSON.stringify(all)).not.toContain('make');
  });

  test('can bill without reporting', async () => {
    const { model, all } = await call({ text: 'Hi', usage: false }, true);
    expect(usageIn(all)).toBeUndefined();
    expect(model.bill().tokens).toBeGreaterThan(10);
  });
});

test('bills a stream that is cut for its input and what was sent', async () => {
  const model = await scriptedModel(() => ({ outputTokens: 100_000, chunkDelayMs: 5, usage: { input: 7 } }));
  const cut = new AbortController();
  await post(`${model.url}/v1/messages`, { model: 'm', stream: true, messages: hello }, { signal: cut.signal });
  await vi.waitFor(() => expect(model.bill().tokens).toBeGreaterThan(7));
  cut.abort();
  await model.close();
  expect(model.requests[0].usage.input).toBe(7);
  expect(model.requests[0].usage.output).toBeLessThan(100_000);
});

test('bills nothing for a wrong key or a scripted error', async () => {
  const model = await scriptedModel(() => ({ error: { status: 429, headers: { 'retry-after': '9' } } }), { key: 'k' });
  const send = (key) => post(`${model.url}/v1/messages`, { messages: hello }, { headers: { 'x-api-key': key } });
  expect((await send('wrong')).status).toBe(401);
  const limited = await send('k');
  expect([limited.status, limited.headers.get('retry-after')]).toEqual([429, '9']);
  expect(model.bill()).toEqual({ usd: 0, tokens: 0 });
});

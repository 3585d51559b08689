import { once } from 'node:events';
import { connect } from 'node:net';
import { describe, expect, test } from 'vitest';
import { proxyFor } from '../../src/system/user-proxy.ts';
import { APIS, KEY, requestFor, routesTo, send } from './client.js';
import { entriesIn, meterFor, NOON, rawProvider, scriptedProvider } from './harness.js';

const silentProvider = () => rawProvider((response) => response.end('{}'));
const loginRoutes = ({ url }) => routesTo(url, null);

test.each(APIS)('%s: the provider gets the real key, never the stand-in, and the bytes as sent', async (api) => {
  const provider = await silentProvider();
  const { session } = await meterFor(provider);
  const request = requestFor(session, api, {
    stream: false,
    headers: { 'anthropic-beta': 'b', 'accept-encoding': 'zstd' },
  });
  await send({ ...request, body: ` ${request.body}` });

  const [{ headers, body }] = provider.requests;
  const name = { anthropic: 'x-api-key', gemini: 'x-goog-api-key' }[api];
  expect(headers).toMatchObject(name ? { [name]: KEY } : { authorization: `Bearer ${KEY}` });
  expect(headers).toMatchObject({ 'anthropic-beta': 'b', 'accept-encoding': 'identity' });
  expect(JSON.stringify(provider.requests)).not.toContain(session.standInKey.slice(-16));
  expect(body).toBe(` ${request.body}`);
});

test("without a key, the agent's login is passed on", async () => {
  const provider = await silentProvider();
  const { call } = await meterFor(provider, { routes: loginRoutes(provider) });
  await call('anthropic', { headers: { authorization: 'Bearer login' } });
  expect(provider.requests[0]).toMatchObject({
    url: '/v1/messages?beta=true',
    headers: { authorization: 'Bearer login' },
  });
  expect(provider.requests[0].headers).not.toHaveProperty('x-api-key');
});

test.each([200, 401])('a key echoed with status %i reaches neither the agent nor the events', async (status) => {
  const provider = await rawProvider((response) => {
    response.writeHead(status, { 'x-echo': KEY }).write(`{"error":{"message":"Bad key ${KEY.slice(0, 9)}`);
    setTimeout(() => response.end(`${KEY.slice(9)}."}}`), 10);
  });
  const { call, events } = await meterFor(provider);
  const reply = await call('chat');
  expect(JSON.parse(reply.text).error.message).toBe('Bad key [key].');
  expect(JSON.stringify([reply, events])).not.toContain(KEY);
});

test('a closed session is dead', async () => {
  const provider = await silentProvider();
  const { call, session } = await meterFor(provider);
  await session.close();
  expect((await call('anthropic')).status).toBe(403);
  expect(provider.requests).toEqual([]);
});

test('token counts are passed on free, and no other endpoint at all', async () => {
  const provider = await silentProvider();
  const { session } = await meterFor(provider);
  const { anthropic, openai, google } = session.baseUrls;
  const statusesOf = (...urls) => Promise.all(urls.map(async (url) => (await send({ url, body: '{}' })).status));

  const others = await statusesOf(
    `${anthropic}/v1/messages/batches`,
    `${anthropic}/v1/files`,
    `${openai}/images/generations`,
    `${openai}/responses/..%2Fbatches`,
    `${google}/v1beta/models/a%2F..%2Fb:generateContent`,
    `${google}/v1beta/cachedContents`,
  );
  expect(new Set(others)).toEqual(new Set([404]));
  expect((await send({ url: `${openai}/chat/completions`, method: 'GET' })).status).toBe(404);
  expect(provider.requests).toEqual([]);

  const counts = [`${anthropic}/v1/messages/count_tokens`, `${openai}/responses/input_tokens`];
  expect(await statusesOf(...counts, `${google}/v1beta/models/m:countTokens?fields=a`)).toEqual([200, 200, 200]);
  expect(provider.requests.map(({ url }) => url)).toContain('/v1beta/models/m:countTokens');
  expect(await session.close()).toEqual({ usd: 0, tokens: 0, calls: 0 });
});

test.each([
  ['responses', { background: true }],
  ['chat', { n: 8 }],
  ['chat', { modalities: ['text', 'audio'] }],
  ['gemini', { generationConfig: { candidateCount: 8 } }],
  ['gemini', { generationConfig: undefined, generation_config: { candidate_count: '8' } }],
  ['gemini', { generationConfig: { maxOutputTokens: 9, max_output_tokens: 1 } }],
])('%s with %j is not passed on', async (api, fields) => {
  const provider = await silentProvider();
  const { call } = await meterFor(provider);
  expect(await call(api, { fields })).toMatchObject({ status: 400, text: expect.stringContaining('cannot bound') });
  expect(provider.requests).toEqual([]);
});

test.each([
  ['responses', { previous_response_id: 'resp' }, 100_000],
  ['gemini', { cachedContent: 'cachedContents/a' }, 100_000],
  ['responses', { input: [{ type: 'input_file', file_url: 'a.pdf' }] }, 100_000],
  ['anthropic', { messages: [{ content: [{ type: 'document', source: { type: 'url', url: 'a.pdf' } }] }] }, 100_000],
  ['chat', { messages: [{ content: [{ type: 'image_url', image_url: { url: 'a.png' } }] }] }, 5000],
  ['anthropic', { messages: [{ content: [{ type: 'image', source: { data: 'A'.repeat(900_000) } }] }] }, 5000],
])('%s: input that bytes do not measure is reserved for (%#)', async (api, fields, tokens) => {
  const { call, directory } = await meterFor(await silentProvider());
  await call(api, { fields, cap: 1 });
  const { cost } = entriesIn(directory).find(({ type }) => type === 'reserve');
  expect(cost.tokens).toBeGreaterThan(tokens);
  expect(cost.tokens).toBeLessThan(tokens + 200);
});

test('a Chat Completions client sees the usage chunk only if it asked for it', async () => {
  const { call, session } = await meterFor(await scriptedProvider(() => ({ text: 'héllo' })));
  const { text } = await call('chat');
  expect(text).toMatch(/héllo.*data: \[DONE]\n\n$/s);
  expect(text).not.toContain('prompt_tokens');
  expect((await call('chat', { fields: { stream_options: { include_usage: true } } })).text).toContain('prompt_tokens');
  expect(await session.close()).not.toHaveProperty('estimated');
});

describe('provider errors', () => {
  const inAnHour = NOON + 3_600_000;
  const limit = (resetAt) => [{ type: 'usage-limit', message: 'No.', ...(resetAt && { resetAt }) }];
  const denied = [{ type: 'access-denied', message: 'No.' }];
  const unified = {
    'anthropic-ratelimit-unified-status': 'rejected',
    'anthropic-ratelimit-unified-reset': inAnHour / 1000,
  };
  const verdicts = (events) => events.filter(({ type }) => type === 'usage-limit' || type === 'access-denied');
  const failing = (status, headers, error) =>
    rawProvider((response) =>
      response.writeHead(status, headers).end(JSON.stringify({ error: { message: 'No.', ...error } })),
    );
  const credit = 'Your credit balance is too low.';
  const cap = 'You have reached your specified API usage limits. You will regain access on 2027-01-01 at 00:00 UTC.';

  test.each([
    [429, { 'retry-after': 5 }, {}, []],
    [429, {}, {}, []],
    [429, {}, { details: [{ retryDelay: '12.5s' }] }, []],
    [529, { 'retry-after': 3600 }, { type: 'overloaded_error' }, []],
    [400, {}, {}, []],
    [429, { 'retry-after': 3600 }, {}, limit(inAnHour)],
    [429, { 'retry-after': new Date(inAnHour).toUTCString() }, {}, limit(inAnHour)],
    [429, unified, {}, limit(inAnHour)],
    [429, {}, { type: 'usage_limit_reached', resets_at: NOON / 1000 - 60 }, limit(NOON - 60_000)],
    [429, {}, { type: 'usage_limit_reached' }, limit()],
    [429, {}, { details: [{ retryDelay: '3600s' }] }, limit(inAnHour)],
    [429, {}, { details: [{ violations: [{ quotaId: 'RequestsPerDay' }] }, { retryDelay: '9s' }] }, limit()],
    [400, {}, { message: cap }, [{ type: 'usage-limit', message: cap, resetAt: Date.UTC(2027, 0) }]],
    [401, {}, {}, denied],
    [429, {}, { code: 'insufficient_quota' }, denied],
    [200, {}, { code: 'insufficient_quota' }, denied],
    [400, {}, { details: [{ reason: 'API_KEY_INVALID' }] }, denied],
    [400, {}, { message: credit }, [{ type: 'access-denied', message: credit }]],
  ])('%i with %j and %j', async (status, headers, error, expected) => {
    const { call, events } = await meterFor(await failing(status, headers, error));
    expect((await call('responses')).status).toBe(status);
    expect(verdicts(events)).toEqual(expected);
  });

  test.each([
    [401, ['old', 'old'], []],
    [401, ['old', 'old', 'old'], denied],
    [401, ['old', 'renewed'], denied],
    [429, ['old', 'old', 'old'], limit()],
  ])('%i for the logins %j', async (status, logins, expected) => {
    const provider = await failing(status, {}, {});
    const { call, events } = await meterFor(provider, { routes: loginRoutes(provider) });
    for (const login of logins) await call('responses', { headers: { authorization: `Bearer ${login}` } });
    expect(verdicts(events)).toEqual(expected);
  });
});

describe('a company proxy', () => {
  test('carries the call', async () => {
    const provider = await silentProvider();
    const proxy = await silentProvider();
    const tunnelled = once(proxy.server, 'connect').then(([request, socket]) => {
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      socket.pipe(connect(new URL(provider.url).port, '127.0.0.1')).pipe(socket);
      return request.url;
    });
    const options = { routes: routesTo('http://provider.localhost'), env: { HTTP_PROXY: proxy.url } };
    const { call } = await meterFor(provider, options);
    expect((await call('chat', { stream: false })).text).toBe('{}');
    expect(await tunnelled).toBe('provider.localhost:80');
  });

  test('that never answers does not keep the meter from closing', async () => {
    const proxy = await silentProvider();
    const options = { routes: routesTo('https://provider.localhost'), env: { HTTPS_PROXY: proxy.url } };
    const { call, session, meter } = await meterFor(proxy, options);
    const cut = call('chat').catch((error) => error.code);
    const [, socket] = await once(proxy.server, 'connect');
    expect(await session.close()).toEqual({ usd: 0, tokens: 0, calls: 0 });
    expect(await cut).toBe('ECONNRESET');
    await Promise.all([once(socket.resume(), 'end'), meter.close()]);
  });

  test.each([
    ['https://api.example.com', '', true],
    ['https://api.example.com', 'ample.com, example.com:8443', true],
    ['https://api.example.com', 'other.org,.example.com', false],
    ['https://api.example.com', 'API.example.com:443', false],
    ['https://api.example.com', '*', false],
    ['https://127.0.0.1:8443', '', false],
    ['http://api.example.com', '', false],
  ])('for %s with NO_PROXY=%s: %s', (url, NO_PROXY, used) => {
    expect(proxyFor(new URL(url), { HTTPS_PROXY: 'proxy:3128', NO_PROXY })).toBe(
      used ? 'http://proxy:3128' : undefined,
    );
  });
});

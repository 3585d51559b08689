import { once } from 'node:events';
import http from 'node:http';
import { setTimeout } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { describe, expect, test, vi } from 'vitest';
import { APIS, begin, requestFor, send } from './client.js';
import { meterFor, openReservations, rawProvider, scriptedProvider, sse } from './harness.js';

const NOTHING = { usd: 0, tokens: 0, calls: 0 };
const START = { type: 'message_start', message: { usage: { input_tokens: 1000, output_tokens: 1 } } };
const TEXT = { type: 'content_block_delta', delta: { text: 'x'.repeat(300) } };
const END = { type: 'message_delta', usage: { output_tokens: 80 } };
/** 1,000 × $10 and 100 × $50, per million. */
const INPUT_AND_TEXT = { usd: expect.closeTo(0.015, 9), tokens: 1100, calls: 1, estimated: true };
const eventually = (check) => vi.waitFor(check, 20_000);

describe('a bad request gets a clear error, and reserves nothing', () => {
  async function expectRejected(makeRequest, status, words, options) {
    const provider = await rawProvider((response) => response.end());
    const { session, directory } = await meterFor(provider, options);
    const reply = await makeRequest(requestFor(session, 'anthropic'));
    expect(reply.status).toBe(status);
    expect(reply.text).toContain(words);
    expect(await session.close()).toEqual(NOTHING);
    expect([...provider.requests, ...openReservations(directory)]).toEqual([]);
  }

  test.each([
    ['broken JSON', { body: '{"model":' }, 400, 'not a JSON object'],
    ['an array', { body: '[]' }, 400, 'not a JSON object'],
    ['no model', { body: '{}' }, 400, 'names no model'],
    ['a cap in quotes', { body: '{"model":"model","max_tokens":"9"}' }, 400, 'max_tokens must be'],
    ['deep nesting', { body: `{"model":"model","a":${'['.repeat(1e4)}${']'.repeat(1e4)}}` }, 400, 'nested too deeply'],
    ['compression', { body: gzipSync('{}'), headers: { 'content-encoding': 'gzip' } }, 415, 'uncompressed'],
    [
      'a declared size over the limit',
      { headers: { 'content-length': 65 * 2 ** 20, connection: 'close' } },
      413,
      '64 MB',
    ],
    [
      'a WebSocket',
      { method: 'GET', body: '', headers: { connection: 'upgrade', upgrade: 'websocket' } },
      426,
      'WebSocket',
    ],
  ])('%s', (_, change, status, words) => expectRejected((request) => send({ ...request, ...change }), status, words));

  test('an undeclared size over the limit', async () => {
    const change = { body: Buffer.alloc(64 * 2 ** 20 + 1), headers: { 'transfer-encoding': 'chunked' } };
    await expectRejected((request) => send({ ...request, ...change }), 413, '64 MB');
  });

  test('half a request, and then silence', async () => {
    const half = (request) => send({ ...request, headers: { 'content-length': 9999 } });
    await expectRejected(half, 408, '', { timeouts: { requestMs: 100 } });
  });
});

test('a session closes though a request is half sent', async () => {
  const { session } = await meterFor(await rawProvider(() => {}));
  const headers = { 'content-length': 99, expect: '100-continue' };
  const request = http.request(requestFor(session, 'chat').url, { method: 'POST', headers });
  const failed = new Promise((resolve) => request.on('error', resolve));
  await once(request, 'continue');
  expect(await session.close()).toEqual(NOTHING);
  expect((await failed).code).toBe('ECONNRESET');
});

describe('a failing provider leaves no reservation open', () => {
  async function outcomeOf(answer, options) {
    const provider = await rawProvider(answer);
    if (!answer) await once(provider.server.close(), 'close');
    const { call, session, directory } = await meterFor(provider, options);
    const reply = await call('anthropic', { cap: 1000 });
    expect(openReservations(directory)).toEqual([]);
    return { ...reply, cost: await session.close() };
  }
  const impatient = { timeouts: { silenceMs: 400 } };

  test('no connection costs nothing', async () => {
    const outcome = await outcomeOf(undefined);
    expect(outcome).toMatchObject({ status: 502, text: expect.stringContaining('ECONNREFUSED'), cost: NOTHING });
  });

  test('an error status is passed on, and costs nothing', async () => {
    const outcome = await outcomeOf((response) => response.writeHead(529, { 'retry-after': '2' }).end('Overloaded'));
    expect(outcome).toMatchObject({ status: 529, text: 'Overloaded', headers: { 'retry-after': '2' }, cost: NOTHING });
  });

  test('a redirect is not passed on', async () => {
    const outcome = await outcomeOf((response) => response.writeHead(307, { location: '/elsewhere' }).end());
    expect(outcome).toMatchObject({ status: 502, text: expect.stringContaining('redirect'), cost: NOTHING });
  });

  test.each([
    ['a reset', (response) => response.socket.resetAndDestroy(), 'ECONNRESET', {}],
    ['a hang', () => {}, 'went silent', impatient],
  ])('%s before the reply costs the input', async (_, answer, words, options) => {
    const { status, text, cost } = await outcomeOf(answer, options);
    expect([status, cost.estimated]).toEqual([502, true]);
    expect(text).toContain(words);
    expect(cost.tokens).toBeLessThan(100);
  });

  test.each([
    ['a broken connection', (response) => response.write(sse(START, TEXT), () => response.socket.end()), false, {}],
    ['a hang', (response) => response.write(sse(START, TEXT)), false, impatient],
    ['an error', (response) => response.end(sse(START, TEXT, { type: 'error', error: {} })), true, {}],
  ])('%s in mid-stream costs the input and what was streamed', async (_, answer, complete, options) => {
    expect(await outcomeOf(answer, options)).toMatchObject({ complete, cost: INPUT_AND_TEXT });
  });

  test('a compressed reply is still read', async () => {
    const body = sse(START, TEXT, END);
    const outcome = await outcomeOf((response) =>
      response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync(body)),
    );
    expect(outcome).toMatchObject({ text: body, cost: { tokens: 1080 } });
  });
});

test.each(APIS)('%s: a reply with no usage is charged at its reservation', async (api) => {
  const { call, session } = await meterFor(await scriptedProvider(() => ({ text: 'ok', usage: false })));
  await call(api, { cap: 10_000 });
  await call(api, { cap: 10_000, stream: false });
  expect(await session.close()).toMatchObject({ usd: expect.closeTo(1, 2), calls: 2, estimated: true });
});

test.each(['the agent hangs up', 'the session closes'])('when %s, the stream is cut and charged', async (how) => {
  let hungUp;
  const provider = await rawProvider((response) => {
    hungUp = once(response, 'close');
    response.write(sse(START, TEXT));
  });
  const { session, directory } = await meterFor(provider);
  const request = begin(requestFor(session, 'anthropic'));
  const [response] = await once(request, 'response');
  await once(response, 'data');
  if (how === 'the agent hangs up') request.destroy();
  else await session.close();

  await hungUp;
  expect(await session.close()).toEqual(INPUT_AND_TEXT);
  expect(openReservations(directory)).toEqual([]);
});

test('hanging up on a reply that comes whole does not dodge its cost', async () => {
  const provider = await scriptedProvider(() => {
    request.destroy();
    return { usage: { output: 5000 }, delayMs: 50 };
  });
  const { session, eventsOf } = await meterFor(provider);
  const request = begin(requestFor(session, 'chat', { stream: false }));
  await eventually(() => expect(eventsOf('charged')).toHaveLength(1));
  expect(provider.bill().usd).toBeGreaterThan(0.25);
  expect((await session.close()).usd).toBeCloseTo(provider.bill().usd, 9);
});

test('an agent that does not read holds the provider back', async () => {
  const padding = `: ${'x'.repeat(2 ** 16)}\n\n`;
  const most = 1000;
  let written = 0;
  let enough = false;
  const provider = await rawProvider(async (response) => {
    response.write(sse(START));
    for (; written < most && !enough; written++) if (!response.write(padding)) await once(response, 'drain');
    response.end(sse(END));
  });
  const { session } = await meterFor(provider);
  const [response] = await once(begin(requestFor(session, 'anthropic')), 'response');
  for (let before = -1; written > before; await setTimeout(100)) before = written;
  expect(written).toBeLessThan(most / 2);

  enough = true;
  await once(response.resume(), 'end');
  expect((await session.close()).tokens).toBe(1080);
});

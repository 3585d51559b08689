import fs from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { plan } from '../../src/meter/plan.ts';
import { APIS, KEY, spendAll } from './client.js';
import { meterFor, openReservations, rawProvider, scriptedProvider, sse } from './harness.js';

const greedy = () => ({ usage: { output: 1_000_000 } });

describe.each([1, 8])('with %i stream(s)', (streams) => {
  const scenario = fc.record({
    cents: fc.integer({ min: 100, max: 400 }),
    calls: fc.array(
      fc.record({
        api: fc.constantFrom(...APIS),
        stream: fc.boolean(),
        cap: fc.constantFrom(undefined, 2000, 8000, 32_000),
        promptBytes: fc.integer({ min: 1000, max: 20_000 }),
        output: fc.integer({ min: 500, max: 9000 }),
        cacheRead: fc.integer({ min: 0, max: 100 }),
        cacheWrite: fc.integer({ min: 0, max: 100 }),
      }),
      { minLength: 5, maxLength: 10 },
    ),
  });

  test.each(fc.sample(scenario, { seed: streams, numRuns: 15, unbiased: true }))(
    'the bill stays within $cents cents, reaches 80% of it, and equals the total',
    async ({ cents, calls }) => {
      const usd = cents / 100;
      const provider = await scriptedProvider(() => {
        const { output, cacheRead, cacheWrite } = calls[provider.requests.length % calls.length];
        return { text: 'ok', usage: { output, cacheRead, cacheWrite, reasoning: 100 }, delayMs: 1 };
      });
      const { session, ledger, mark, eventsOf } = await meterFor(provider, { limits: { usd } });

      let made = 0;
      await spendAll(session, streams, () => {
        const { api, promptBytes, ...options } = calls[made++ % calls.length];
        return [api, { ...options, prompt: 'x'.repeat(promptBytes) }];
      });

      const total = await session.close();
      const bill = provider.bill();
      expect(bill.usd).toBeLessThanOrEqual(usd);
      expect(bill.usd).toBeGreaterThanOrEqual(0.8 * usd);
      expect(total).toEqual({ usd: expect.closeTo(bill.usd, 9), tokens: bill.tokens, calls: provider.requests.length });
      expect(ledger.costSince(1, mark)).toEqual(total);
      expect(eventsOf('refused')).toEqual([{ type: 'refused', limit: 'usd' }]);
    },
  );
});

test.each([
  ['tokens', { limits: { tokens: 5000 }, spent: { usd: 0, tokens: 1000 } }, { tokens: 4000 }],
  ['usd', { limits: { usd: 3 }, spent: { usd: 2, tokens: 0 } }, { usd: 1 }],
  ['iteration_usd', { limits: { iteration_usd: 1 } }, { usd: 1 }],
  ['iteration_usd', { limits: { iteration_usd: 5 }, allowanceUsd: 1 }, { usd: 1 }],
  ['daily_usd', { limits: { daily_usd: 1 } }, { usd: 1 }],
  ['monthly_usd', { limits: { monthly_usd: 1 } }, { usd: 1 }],
])('%s holds, and is named', async (limit, options, room) => {
  const provider = await scriptedProvider(greedy);
  const { session, eventsOf } = await meterFor(provider, options);
  await spendAll(session, 2, () => ['responses']);

  const [[unit, most]] = Object.entries(room);
  expect(provider.bill()[unit]).toBeLessThanOrEqual(most);
  expect(provider.bill()[unit]).toBeGreaterThan(0.8 * most);
  expect(eventsOf('refused')).toEqual([{ type: 'refused', limit }]);
});

test.each([
  ['fills the cap that the ceiling set', 1_000_000, undefined, [{ type: 'used-up', limit: 'usd' }]],
  ['ends short of that cap', 300, undefined, []],
  ["fills the agent's own cap", 1_000_000, 300, []],
])('a reply that %s', async (_, output, cap, events) => {
  const provider = await scriptedProvider(() => ({ usage: { output } }));
  const { call, eventsOf } = await meterFor(provider, { limits: { usd: 0.2 } });
  expect((await call('responses', { cap })).status).toBe(200);
  expect(eventsOf('used-up')).toEqual(events);
});

test("sessions share the run's limit, and each has its own allowance", async () => {
  const provider = await scriptedProvider(greedy);
  const first = await meterFor(provider, { limits: { usd: 1.5, iteration_usd: 1 } });
  const second = first.open(2);
  await spendAll(first.session, 1, () => ['chat']);
  await spendAll(second.session, 1, () => ['chat']);

  expect([first, second].map(({ eventsOf }) => eventsOf('refused')[0].limit)).toEqual(['iteration_usd', 'usd']);
  expect((await second.session.close()).usd).toBeCloseTo(0.5, 1);
  expect(await first.open(3).session.close()).toEqual({ usd: 0, tokens: 0, calls: 0 });
});

test('a refusal has the status that stops each agent, no digits, and holds for smaller requests', async () => {
  const provider = await scriptedProvider(greedy);
  const { call } = await meterFor(provider, { limits: { usd: 0.1 } });
  await call('anthropic', { prompt: 'x'.repeat(100_000) });

  const replies = await Promise.all(APIS.map((api) => call(api)));
  expect(replies.map(({ status }) => status)).toEqual([402, 400, 402, 402]);
  for (const { text } of replies) expect(text).toMatch(/^\D*budget is spent\D*$/);
  expect(provider.requests).toEqual([]);
});

test('a request that fits only once another settles waits, then gets its full cap', async () => {
  const gate = {};
  gate.promise = new Promise((resolve) => Object.assign(gate, { resolve }));
  const provider = await scriptedProvider(() => gate.promise);
  const { call, open } = await meterFor(provider, { limits: { usd: 1.5 } });
  const first = call('anthropic', { cap: 20_000 });
  await vi.waitFor(() => expect(provider.requests).toHaveLength(1), 10_000);
  const other = open(2);
  const second = other.call('anthropic', { cap: 20_000 });
  await vi.waitFor(() => expect(other.eventsOf('traffic').length).toBeGreaterThan(1), 10_000);
  expect(provider.requests).toHaveLength(1);

  gate.resolve({ text: 'ok' });
  await Promise.all([first, second]);
  expect(provider.requests.map(({ outputCap }) => outputCap)).toEqual([20_000, 20_000]);
});

test('a thinking budget stays below a lowered cap', async () => {
  const provider = await scriptedProvider(() => ({ text: 'ok' }));
  const { call } = await meterFor(provider, { limits: { usd: 0.2 } });
  await call('anthropic', { fields: { thinking: { type: 'enabled', budget_tokens: 31_999 } } });

  const [{ body }] = provider.requests;
  expect(body.max_tokens).toBeLessThan(4000);
  expect(body.thinking).toEqual({ type: 'enabled', budget_tokens: body.max_tokens - 1 });
});

test('where the API takes no cap, none is added and the stream is cut', async () => {
  const provider = await rawProvider((response) => {
    const timer = setInterval(() => response.write(sse({ delta: 'word'.repeat(100) })), 1);
    response.on('close', () => clearInterval(timer));
  });
  const routes = [{ provider: 'openai', upstream: `${provider.url}/backend-api/codex` }];
  const { call, session } = await meterFor(provider, { routes, limits: { usd: 0.1 } });

  expect((await call('responses')).complete).toBe(false);
  expect(provider.requests[0].body).not.toContain('max_output_tokens');
  expect((await call('responses')).status).toBe(400);
  expect(await session.close()).toMatchObject({ usd: expect.closeTo(0.1, 3), estimated: true });
});

test('the reservation is in the ledger before the provider has the request', async () => {
  let seen;
  const provider = await scriptedProvider(() => {
    seen = openReservations(directory);
    return { text: 'ok' };
  });
  const { call, directory } = await meterFor(provider);
  await call('chat');
  expect(seen).toHaveLength(1);
  expect(fs.readFileSync(`${directory}/2026-12.jsonl`, 'utf8')).not.toContain(KEY);
});

test('once the ledger cannot be written, nothing more is forwarded', async () => {
  const provider = await scriptedProvider(greedy);
  const { call, directory, eventsOf, open } = await meterFor(provider);
  const file = `${directory}/2026-12.jsonl`;
  fs.rmSync(file);
  fs.mkdirSync(file);
  expect((await call('anthropic')).status).toBe(402);
  expect(eventsOf('failed')[0].error.message).toContain('could not be written');

  fs.rmdirSync(file);
  const next = open(2);
  expect((await next.call('anthropic')).status).toBe(402);
  expect(next.eventsOf('failed')).toHaveLength(1);
  expect(provider.requests).toEqual([]);
});

test('a plan never passes a limit, and waits only if something is held', () => {
  const amount = (max) => fc.record({ usd: fc.nat(max), tokens: fc.nat(max) });
  const quote = fc.record({ input: amount(1000), perOutputToken: amount(5), least: fc.nat(300), more: fc.nat(50_000) });
  const room = fc.record({ unit: fc.constantFrom('usd', 'tokens'), left: fc.nat(200_000), held: fc.nat(9000) });
  const property = fc.property(quote, fc.array(room, { minLength: 1 }), ({ least, more, ...rates }, rooms) => {
    const next = plan({ ...rates, leastOutput: least, mostOutput: least + more }, rooms);
    const need = (unit, output) => rates.input[unit] + output * rates.perOutputToken[unit];
    expect(next.action === 'refuse').toBe(rooms.some(({ unit, left }) => need(unit, least) > left));
    if (next.action === 'wait') expect(rooms.some(({ held }) => held > 0)).toBe(true);
    if (next.action !== 'go') return;
    expect(next.output).toBeGreaterThanOrEqual(least);
    for (const { unit, left, held } of rooms) expect(need(unit, next.output) + held).toBeLessThanOrEqual(left);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

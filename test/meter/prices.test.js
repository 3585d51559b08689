import { describe, expect, test } from 'vitest';
import { meterFor, rawProvider, sse } from './harness.js';

async function chargeOf(api, model, reply, options = {}) {
  const provider = await rawProvider((response) => response.end(reply));
  const { call, session, eventsOf } = await meterFor(provider, { prices: options.prices ?? {}, limits: { usd: 1000 } });
  await call(api, { model, stream: reply.startsWith('data'), fields: options.fields });
  return { ...(await session.close()), context: eventsOf('charged')[0].contextTokens };
}

const exactly = (usd, tokens, context) => ({ usd: expect.closeTo(usd, 9), tokens, calls: 1, context });

// Each sum is worked from the list prices, in dollars per million tokens.
describe('worked examples', () => {
  test('Anthropic: cache reads, both kinds of cache write, a search, and cumulative counts', async () => {
    const usage = {
      input_tokens: 1000,
      cache_read_input_tokens: 50_000,
      cache_creation_input_tokens: 6000,
      cache_creation: { ephemeral_5m_input_tokens: 4000, ephemeral_1h_input_tokens: 2000 },
    };
    const last = { output_tokens: 800, server_tool_use: { web_search_requests: 1 } };
    const stream = sse(
      { type: 'message_start', message: { usage: { ...usage, output_tokens: 1 } } },
      { type: 'message_delta', usage: { output_tokens: 300 } },
      { type: 'message_delta', usage: { input_tokens: null, ...last } },
    );
    // 1,000 × 3 + 50,000 × 0.30 + 4,000 × 3.75 + 2,000 × 6 + 800 × 15 = 57,000, and a cent for the search
    for (const reply of [stream, JSON.stringify({ usage: { ...usage, ...last } })]) {
      expect(await chargeOf('anthropic', 'claude-sonnet-4-6', reply)).toEqual(exactly(0.067, 57_800, 57_000));
    }
  });

  test('Anthropic: cached tokens count towards the long-context tier', async () => {
    const usage = { input_tokens: 10_000, cache_read_input_tokens: 200_000, output_tokens: 1000 };
    // 10,000 × 6 + 200,000 × 0.60 + 1,000 × 22.50 = 202,500
    const charge = await chargeOf('anthropic', 'claude-sonnet-4-5', JSON.stringify({ usage }));
    expect(charge).toEqual(exactly(0.2025, 211_000, 210_000));
  });

  test.each([
    // 2,000 × 2.50 + 8,000 × 0.25 + 500 × 15 = 14,500
    ['default', 0.0145],
    // 2,000 × 5 + 8,000 × 0.50 + 500 × 30 = 29,000
    ['priority', 0.029],
  ])('Responses: cached and reasoning tokens are inside the counts, at the %s tier', async (service_tier, usd) => {
    const usage = {
      input_tokens: 10_000,
      input_tokens_details: { cached_tokens: 8000 },
      output_tokens: 500,
      output_tokens_details: { reasoning_tokens: 400 },
    };
    const response = { service_tier, usage, error: null };
    for (const reply of [sse({ type: 'response.completed', response }), JSON.stringify(response)]) {
      expect(await chargeOf('responses', 'gpt-5.4', reply)).toEqual(exactly(usd, 10_500, 10_000));
    }
  });

  test('Chat Completions', async () => {
    const usage = { prompt_tokens: 4000, prompt_tokens_details: { cached_tokens: 1000 }, completion_tokens: 200 };
    // 3,000 × 2.50 + 1,000 × 1.25 + 200 × 10 = 10,750
    for (const reply of [sse({ choices: [], usage }), JSON.stringify({ usage })]) {
      expect(await chargeOf('chat', 'gpt-4o', reply)).toEqual(exactly(0.01075, 4200, 4000));
    }
  });

  test('Gemini: thoughts and tool prompts are extra', async () => {
    const usageMetadata = {
      promptTokenCount: 9000,
      cachedContentTokenCount: 5000,
      toolUsePromptTokenCount: 1000,
      candidatesTokenCount: 300,
      thoughtsTokenCount: 700,
    };
    const last = { candidates: [{ finishReason: 'STOP' }], usageMetadata };
    const first = { candidates: [{}], usageMetadata: { promptTokenCount: 9000 } };
    // 5,000 × 2 + 5,000 × 0.20 + 1,000 × 12 = 23,000
    for (const reply of [sse(first, last), JSON.stringify(last), JSON.stringify([first, last])]) {
      expect(await chargeOf('gemini', 'gemini-3.1-pro-preview', reply)).toEqual(exactly(0.023, 11_000, 10_000));
    }
  });
});

describe('a thousand tokens in and a thousand out', () => {
  const usage = { input_tokens: 1000, output_tokens: 1000, prompt_tokens: 1000, completion_tokens: 1000 };
  const reply = JSON.stringify({ usage, usageMetadata: { promptTokenCount: 1000, candidatesTokenCount: 1000 } });

  test.each([
    ['anthropic', 'claude-opus-9-1', 'Opus 5.5', 4 + 20],
    ['responses', 'gpt-9.3-astra', 'GPT-6 Astra', 10 + 50],
    ['gemini', 'gemini-9-pro', 'Gemini 3.1 Pro', 2 + 12],
    ['anthropic', 'mystery', 'the dearest Claude', 15 + 75],
    ['chat', 'constructor', 'o1-pro', 150 + 600],
  ])('%s: %s is assumed to cost as much as %s', async (api, model, _, perMillion) => {
    expect(await chargeOf(api, model, reply)).toMatchObject({
      usd: expect.closeTo(perMillion / 1000, 9),
      assumed: [model],
    });
  });

  test("a gateway's prefix is no part of the name", async () => {
    expect(await chargeOf('chat', 'anthropic/claude-sonnet-4.6', reply)).toEqual(exactly(0.018, 2000, 1000));
  });

  test("the user's price beats the table, even when it is nothing", async () => {
    const prices = { 'gpt-4o': { input: 0, output: 0 } };
    expect(await chargeOf('chat', 'gpt-4o', reply, { prices })).toEqual(exactly(0, 2000, 1000));
  });

  test('a fast mode with no known price is marked up', async () => {
    const charge = await chargeOf('anthropic', 'claude-opus-4-6', reply, { fields: { speed: 'fast' } });
    expect(charge).toMatchObject({ usd: expect.closeTo(0.18, 9), assumed: ['claude-opus-4-6'] });
  });
});

test("an agent's own figures are taken, priced from tokens, or left unknown", async () => {
  const { meter } = await meterFor({ url: 'http://127.0.0.1:1' });
  const usage = { model: 'claude-sonnet-4-5', inputTokens: 1e6, cacheReadTokens: 1e6, outputTokens: 1e5 };
  expect(await meter.price({ ...usage, usd: 2 })).toMatchObject({ usd: 2, tokens: 2.1e6 });
  expect((await meter.price({ ...usage, usd: 0 })).usd).toBeCloseTo(3 + 0.3 + 1.5, 9);
  expect((await meter.price({ inputTokens: 0, outputTokens: 0 })).usd).toBeNull();
});

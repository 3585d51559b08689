import fc from 'fast-check';
import { expect, test } from 'vitest';
import { anthropic } from '../../src/meter/apis/anthropic.ts';
import { chat } from '../../src/meter/apis/chat.ts';
import { gemini } from '../../src/meter/apis/gemini.ts';
import { responses } from '../../src/meter/apis/responses.ts';
import { chargeFor } from '../../src/meter/billing.ts';
import { ErrorWatch } from '../../src/meter/provider-errors.ts';
import { redactStream } from '../../src/meter/redact.ts';
import { Rejection } from '../../src/meter/rejection.ts';
import { replyReader } from '../../src/meter/reply-reader.ts';
import { bodyToForward, parseRequest } from '../../src/meter/request.ts';
import { KEY } from './client.js';
import { sse } from './harness.js';

const SEEDED = { seed: 9, numRuns: 400 };
const TARIFF = { model: 'model', prices: { input_mtok: 1, output_mtok: 2 }, markup: 1 };
const anyApi = fc.constantFrom(anthropic, responses, chat, gemini);
const cuts = fc.array(fc.nat(400), { maxLength: 8 });

/** JSON of any shape, made of the names that the readers look for. */
function jsonWith(names) {
  const odd = fc.constantFrom(null, true, -1, 0.5, 1e300, '7', 'é', 'error', 'image', [], { toString: 1 });
  const leaf = fc.oneof(fc.nat(5000), odd);
  const objectOf = (value) => fc.dictionary(fc.constantFrom(...names.split(/\s+/)), value, { maxKeys: 6 });
  const deeper = (value) => fc.oneof(leaf, objectOf(value), fc.array(objectOf(value), { maxLength: 2 }));
  return objectOf(deeper(deeper(leaf)));
}

function split(bytes, lengths) {
  let at = 0;
  const pieces = lengths.map((length) => {
    at += length;
    return bytes.subarray(at - length, at);
  });
  return [...pieces, bytes.subarray(at)];
}

test('any reply gives a sound charge, however it is split, and passes unchanged', () => {
  const message = jsonWith(`type usage usageMetadata message response delta text choices candidates error input_tokens
    output_tokens prompt_tokens completion_tokens promptTokenCount cache_read_input_tokens`);
  const events = fc.array(message, { maxLength: 3 }).map((messages) => sse(...messages));
  const garbage = fc.tuple(fc.constantFrom('', '{"usage":', '[', 'data: '), fc.uint8Array());
  const body = fc.oneof(
    fc.oneof(events, message.map(JSON.stringify)).map(Buffer.from),
    garbage.map((parts) => Buffer.concat(parts.map((part) => Buffer.from(part)))),
  );
  const property = fc.property(anyApi, body, cuts, (api, bytes, lengths) => {
    const [whole, inPieces] = [[bytes], split(bytes, lengths)].map((chunks) => {
      const reply = { streamedCharacters: 0 };
      expect(Buffer.concat(chunks.map(replyReader(api, reply))).equals(bytes)).toBe(true);
      return chargeFor({ type: 'complete' }, reply, { input: 10, output: 10 }, TARIFF).cost;
    });
    expect(inPieces).toEqual(whole);
    expect(whole.usd > 0 && Number.isFinite(whole.usd) && Number.isInteger(whole.tokens)).toBe(true);
  });
  fc.assert(property, SEEDED);
});

test('any request is rejected, or can be estimated and capped', () => {
  const body = jsonWith(`max_tokens max_output_tokens thinking budget_tokens generationConfig maxOutputTokens type
    source data stream stream_options modalities`);
  const target = { path: '/v1beta/models/model:generateContent', upstream: '' };
  const parse = (api, bytes) => parseRequest(api, bytes, target);
  const property = fc.property(anyApi, body, (api, fields) => {
    let request;
    try {
      request = parse(api, Buffer.from(JSON.stringify({ ...fields, model: 'model' })));
    } catch (error) {
      return error instanceof Rejection;
    }
    return request.input.tokens > 0 && parse(api, bodyToForward(request, 1100)).cap <= 1100;
  });
  fc.assert(property, SEEDED);
});

test('any error gives a message and a real time, or nothing', () => {
  const error = jsonWith('error message type code details violations retryDelay resets_at resets_in_seconds');
  const body = fc.oneof(error.map(JSON.stringify), fc.string());
  const property = fc.property(fc.constantFrom(400, 401, 429), body, fc.string(), (status, text, retryAfter) => {
    const event = new ErrorWatch().judge(
      { status, body: text, headers: { 'retry-after': retryAfter }, round: 0 },
      1e12,
    );
    return !event || (event.message.length > 0 && new Date(event.resetAt ?? 1).getTime() > 0);
  });
  fc.assert(property, SEEDED);
});

test('the key is taken out of a stream wherever it is split, and nothing else is', async () => {
  const text = fc.array(fc.constantFrom(KEY, KEY.slice(0, 5), KEY.slice(5), 's', 'é ')).map((parts) => parts.join(''));
  const property = fc.asyncProperty(text, fc.array(fc.nat(30)), async (whole, lengths) => {
    const chunks = [];
    for await (const chunk of redactStream(split(Buffer.from(whole), lengths), KEY)) chunks.push(chunk);
    expect(Buffer.concat(chunks).toString()).toBe(whole.replaceAll(KEY, '[key]'));
  });
  await fc.assert(property, SEEDED);
});

import { once } from 'node:events';
import http from 'node:http';

export const APIS = ['anthropic', 'responses', 'chat', 'gemini'];
export const KEY = 'sk-made-up-0123456789abcdef';
export const PRICES = { model: { input: 10, output: 50, cache_read: 1, cache_write: 12.5 } };

export function routesTo(url, key = { value: KEY }) {
  return [
    { provider: 'anthropic', upstream: url, key },
    { provider: 'openai', upstream: `${url}/v1`, key },
    { provider: 'google', upstream: url, key },
  ];
}

/** A request as that API's agent would send it. */
export function requestFor({ baseUrls, standInKey }, api, options = {}) {
  const { model = 'model', stream = true, prompt = 'Hello', cap, fields, headers } = options;
  const messages = [{ role: 'user', content: prompt }];
  const bearer = { authorization: `Bearer ${standInKey}` };
  const method = stream ? 'streamGenerateContent?alt=sse' : 'generateContent';
  const [url, credential, body] = {
    anthropic: [
      `${baseUrls.anthropic}/v1/messages?beta=true`,
      { 'x-api-key': standInKey },
      { model, stream, messages, max_tokens: cap ?? 128_000 },
    ],
    responses: [`${baseUrls.openai}/responses`, bearer, { model, stream, input: messages, max_output_tokens: cap }],
    chat: [`${baseUrls.openai}/chat/completions`, bearer, { model, stream, messages, max_tokens: cap }],
    gemini: [
      `${baseUrls.google}/v1beta/models/${model}:${method}`,
      { 'x-goog-api-key': standInKey },
      { contents: [{ role: 'user', parts: [{ text: prompt }] }], generationConfig: { maxOutputTokens: cap } },
    ],
  }[api];
  return { url, headers: { ...credential, ...headers }, body: JSON.stringify({ ...body, ...fields }) };
}

export function begin({ url, headers, body, method = 'POST' }) {
  const request = http.request(url, { method, headers });
  request.on('error', () => {});
  return request.end(body);
}

export async function send(request) {
  const [response] = await once(begin(request), 'response');
  const chunks = [];
  response.on('data', (chunk) => chunks.push(chunk)).on('error', () => {});
  await new Promise((resolve) => response.on('close', resolve));
  const { statusCode: status, headers, complete } = response;
  return { status, headers, complete, text: Buffer.concat(chunks).toString() };
}

export function callApi(access, api, options) {
  return send(requestFor(access, api, options));
}

/** Calls on each of `streams` until it is refused. */
export function spendAll(access, streams, nextCall) {
  const spend = async () => {
    for (let status = 200; status === 200; ) ({ status } = await callApi(access, ...nextCall()));
  };
  return Promise.all(Array.from({ length: streams }, spend));
}

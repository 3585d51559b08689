import type { IncomingMessage } from 'node:http';
import type { Api, CallTerms } from './apis/api.ts';
import { estimateInput, type InputEstimate } from './estimate.ts';
import { isObject, type JsonObject, parseJson } from './json.ts';
import { Rejection } from './rejection.ts';

const LARGEST_REQUEST_BYTES = 64 * 1024 * 1024;
const LONGEST_MODEL_NAME = 256;

export interface ModelRequest extends CallTerms {
  model: string;
  bytes: Buffer;
  body: JsonObject;
  input: InputEstimate;
}

export async function readBody(request: IncomingMessage): Promise<Buffer> {
  if ((request.headers['content-encoding'] ?? 'identity') !== 'identity') {
    throw new Rejection(415, 'The meter cannot read a compressed request. Send it uncompressed.');
  }
  const chunks: Buffer[] = [];
  let size = 0;
  refuseIfTooLarge(Number(request.headers['content-length']));
  for await (const chunk of request.iterator({ destroyOnReturn: false })) {
    size += chunk.length;
    refuseIfTooLarge(size);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

export function parseRequest(api: Api, bytes: Buffer, target: { path: string; upstream: string }): ModelRequest {
  const body = parseJson(bytes.toString());
  if (!isObject(body)) throw new Rejection(400, 'The request is not a JSON object.');
  const { model, ...terms } = api.describe(body, target);
  if (typeof model !== 'string' || model === '' || model.length > LONGEST_MODEL_NAME) {
    throw new Rejection(400, 'The request names no model.');
  }
  return { ...terms, model, bytes, body, input: estimateInput(body, bytes.length) };
}

/** The agent's own bytes, unless the cap must be lowered or usage asked for. */
export function bodyToForward(request: ModelRequest, outputTokens: number): Buffer {
  const lowered = outputTokens < (request.cap ?? request.longestOutput);
  const capped = lowered ? request.withCap?.(outputTokens) : undefined;
  if (!capped && !request.usageOnRequest) return request.bytes;
  return Buffer.from(JSON.stringify({ ...(capped ?? request.body), ...request.usageOnRequest?.fields }));
}

function refuseIfTooLarge(size: number): void {
  if (size > LARGEST_REQUEST_BYTES) throw new Rejection(413, 'The request is larger than 64 MB.');
}

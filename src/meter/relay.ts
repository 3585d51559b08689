import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http';
import { pipeline } from 'node:stream';
import { messageOf } from '../core/errors.ts';
import { type Outbound, replyHeaders } from './headers.ts';
import { redact, redactStream } from './redact.ts';
import { Rejection } from './rejection.ts';
import type { ReplyReader } from './reply-reader.ts';
import type { Upstream } from './upstream.ts';

const LARGEST_ERROR_BYTES = 64 * 1024;

export interface Relay {
  upstream: Upstream;
  outbound: Outbound;
  body: Buffer;
  key?: string;
  response: ServerResponse;
  signal: AbortSignal;
  /** May throw, to cut the reply. */
  read: ReplyReader;
}

export type Ending =
  | { type: 'complete' }
  | { type: 'error'; status: number; headers: IncomingHttpHeaders; body: string }
  /** `sent` is false if the provider cannot have had the request. */
  | { type: 'cut'; sent: boolean; rejection: Rejection };

/** Sends a request on and streams the reply back. It leaves the response unended, so the call can be settled first. */
export async function relay({ upstream, outbound, body, key, response, signal, read }: Relay): Promise<Ending> {
  let sent = false;
  try {
    const reply = await upstream.post(outbound, body, { signal, onSent: () => (sent = true) });
    const status = reply.statusCode ?? 502;
    const headers = replyHeaders(reply.headers, key);
    if (status >= 300 && status < 400) {
      reply.destroy();
      const rejection = new Rejection(502, `${outbound.url.host} answered with a redirect. Correct its base URL.`);
      return { type: 'cut', sent: false, rejection };
    }
    sent = status < 300;
    const chunks = await decoded(reply);
    if (!sent) {
      const text = redact(await beginningOf(chunks), key);
      response.writeHead(status, headers).write(text);
      return { type: 'error', status, headers: reply.headers, body: text };
    }
    response.writeHead(status, headers).flushHeaders();
    for await (const chunk of redactStream(chunks, key)) {
      const shown = read(chunk);
      if (shown.length > 0 && !response.destroyed && !response.write(shown)) await drained(response);
    }
    return { type: 'complete' };
  } catch (error) {
    const reason = redact(messageOf(error), key);
    return { type: 'cut', sent, rejection: new Rejection(502, `The call to ${outbound.url.host} failed: ${reason}.`) };
  }
}

/** The meter asks for no compression, but a gateway may compress all the same. */
async function decoded(reply: IncomingMessage): Promise<AsyncIterable<Buffer>> {
  const encoding = reply.headers['content-encoding'] ?? 'identity';
  if (encoding === 'identity') return reply;
  const zlib = await import('node:zlib');
  return pipeline(reply, encoding === 'br' ? zlib.createBrotliDecompress() : zlib.createUnzip(), () => {});
}

async function beginningOf(chunks: AsyncIterable<Buffer>): Promise<string> {
  let bytes = Buffer.alloc(0);
  for await (const chunk of chunks) {
    bytes = Buffer.concat([bytes, chunk]);
    // Cut at a space, so that no part of an echoed key escapes redaction.
    if (bytes.length > LARGEST_ERROR_BYTES) return bytes.toString('utf8', 0, bytes.lastIndexOf(' ') + 1);
  }
  return bytes.toString();
}

function drained(response: ServerResponse): Promise<void> {
  return new Promise((resolve) => {
    const done = () => {
      response.off('drain', done).off('close', done);
      resolve();
    };
    response.on('drain', done).on('close', done);
  });
}

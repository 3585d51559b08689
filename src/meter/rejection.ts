import type { ServerResponse } from 'node:http';

/** The meter's own answer to a request that it does not, or cannot, pass on. */
export class Rejection extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** In a shape that the clients of all four APIs can read. */
export function reject(response: ServerResponse, { status, message }: Rejection): void {
  if (response.headersSent) {
    response.destroy();
    return;
  }
  const final = status < 500;
  const error = { type: final ? 'invalid_request_error' : 'api_error', message: `loopctl: ${message}` };
  response.writeHead(status, { 'content-type': 'application/json', 'x-should-retry': String(!final) });
  response.end(JSON.stringify({ type: 'error', error }));
}

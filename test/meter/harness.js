import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { DEFAULT_SETTINGS } from '../../src/core/settings.ts';
import { openLedger } from '../../src/meter/ledger.ts';
import { startMeter } from '../../src/meter/meter.ts';
import { startScriptedModel } from '../../src/scripted/model.ts';
import { callApi, KEY, PRICES, routesTo } from './client.js';

export const NOON = Date.UTC(2026, 11, 15, 12);

export function clockAt(time = NOON) {
  const clock = { time, now: () => clock.time };
  return clock;
}

export function temporaryDirectory() {
  const directory = fs.mkdtempSync(join(tmpdir(), 'loopctl-meter-'));
  onTestFinished(() => fs.rmSync(directory, { recursive: true, force: true }));
  return directory;
}

export async function scriptedProvider(script) {
  const provider = await startScriptedModel({ script, prices: PRICES, key: KEY });
  onTestFinished(() => provider.close());
  return provider;
}

/** A provider that does whatever `answer` does, once it has the whole request. */
export async function rawProvider(answer) {
  const requests = [];
  const server = http.createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray()).toString();
    requests.push({ url: request.url, headers: request.headers, body });
    answer(response, request);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, requests, server };
}

export function sse(...messages) {
  return messages.map((message) => `data: ${JSON.stringify(message)}\n\n`).join('');
}

/** A meter with one open session in front of `provider`. */
export async function meterFor(provider, options = {}) {
  const { limits, directory = temporaryDirectory(), clock = clockAt(), routes = routesTo(provider.url) } = options;
  const ledger = openLedger({ directory, run: options.run ?? 'run', clock });
  const meter = await startMeter({
    ledger,
    clock,
    limits: { ...DEFAULT_SETTINGS.limits, ...limits },
    prices: options.prices ?? PRICES,
    spent: options.spent ?? { usd: 0, tokens: 0 },
    env: options.env ?? {},
    timeouts: options.timeouts,
  });
  onTestFinished(() => meter.close());

  function open(iteration, allowanceUsd) {
    const events = [];
    const mark = ledger.admitIteration(iteration);
    const session = meter.open({ iteration, routes, allowanceUsd, onEvent: (event) => events.push(event) });
    return {
      session,
      mark,
      events,
      call: (api, request) => callApi(session, api, request),
      eventsOf: (type) => events.filter((event) => event.type === type),
    };
  }
  return { meter, ledger, directory, open, ...open(1, options.allowanceUsd) };
}

export function entriesIn(directory) {
  const text = fs.readdirSync(directory).map((name) => fs.readFileSync(join(directory, name), 'utf8'));
  return text.join('').split('\n').filter(Boolean).map(JSON.parse);
}

export function openReservations(directory) {
  const entries = entriesIn(directory);
  const settled = new Set(entries.filter(({ type }) => type === 'settle').map(({ id }) => id));
  return entries.filter(({ type, id }) => type === 'reserve' && !settled.has(id));
}

import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { join } from 'node:path';
import { importBundled } from '../scripts/bundle.js';

const ROOT = join(import.meta.dirname, '..');
const CACHE = join(ROOT, '.cache', 'bench-meter');
const WARM_UP = 20;
const ROUNDS = 200;
const TARGET_MS = 5;
const REPLY = 'data: {"type":"message_delta","usage":{"input_tokens":1000,"output_tokens":10}}\n\n';

/** What the meter adds to the first byte of a reply, against the same request sent straight to the provider. */
export default async function benchMeter() {
  const { DEFAULT_SETTINGS, openLedger, startMeter, systemClock: clock } = await bundleMeter();
  const provider = http.createServer((request, response) => request.resume().on('end', () => response.end(REPLY)));
  await once(provider.listen(0, '127.0.0.1'), 'listening');
  const upstream = `http://127.0.0.1:${provider.address().port}`;

  const ledger = openLedger({ directory: join(CACHE, 'ledger'), run: 'bench', clock });
  let syncMs = 0;
  async function sync(reservation) {
    const start = performance.now();
    await ledger.sync(reservation);
    syncMs = performance.now() - start;
  }
  const limits = { ...DEFAULT_SETTINGS.limits, daily_usd: 1000 };
  const spent = { usd: 0, tokens: 0 };
  const meter = await startMeter({ ledger: { ...ledger, sync }, limits, prices: {}, clock, spent, env: {} });
  const routes = [{ provider: 'anthropic', upstream, key: { value: 'sk-made-up-0123456789' } }];
  const { baseUrls } = meter.open({ iteration: 1, routes, onEvent() {} });

  const body = conversationOf(500_000);
  const samples = [];
  try {
    for (let round = 0; round < WARM_UP + ROUNDS; round++) {
      const direct = await firstByteMs(upstream, body);
      const metered = await firstByteMs(baseUrls.anthropic, body);
      if (round >= WARM_UP) samples.push({ added: metered - direct - syncMs, sync: syncMs });
    }
  } finally {
    await meter.close();
    provider.close().closeAllConnections();
    fs.rmSync(CACHE, { recursive: true });
  }

  const added = median(samples.map((sample) => sample.added));
  const synced = median(samples.map((sample) => sample.sync));
  return [
    {
      measure: 'Meter: added to the first byte of a 500 kB request',
      value: `${added.toFixed(1)} ms`,
      target: `at most ${TARGET_MS} ms`,
      ok: added <= TARGET_MS,
    },
    { measure: 'Meter: disk sync of its reservation', value: `${synced.toFixed(1)} ms`, target: 'none', ok: true },
  ];
}

async function bundleMeter() {
  const modules = ['meter/meter', 'meter/ledger', 'core/settings', 'system/clock'];
  return Object.assign({}, ...(await Promise.all(modules.map((name) => importBundled(`src/${name}.ts`)))));
}

/** Tool results that hold source code, as most of an agent's context does. */
function conversationOf(bytes) {
  const content = 'export function greet(name) {\n  return "Hello, " + name; // → a greeting\n}\n'.repeat(25);
  const message = { role: 'user', content: [{ type: 'tool_result', tool_use_id: 'toolu_1', content }] };
  const messages = Array(Math.ceil(bytes / Buffer.byteLength(JSON.stringify(message)))).fill(message);
  return Buffer.from(JSON.stringify({ model: 'claude-opus-5-6', max_tokens: 128_000, stream: true, messages }));
}

async function firstByteMs(baseUrl, body) {
  const start = performance.now();
  const [response] = await once(http.request(`${baseUrl}/v1/messages`, { method: 'POST' }).end(body), 'response');
  if (response.statusCode !== 200) throw new Error(`The call failed with status ${response.statusCode}.`);
  let elapsed;
  for await (const _ of response) elapsed ??= performance.now() - start;
  return elapsed;
}

function median(values) {
  return values.sort((a, b) => a - b)[values.length >> 1];
}

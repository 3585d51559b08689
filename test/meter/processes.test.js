import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { bundleToFile } from '../../scripts/bundle.js';
import { openLedger } from '../../src/meter/ledger.ts';
import { clockAt, NOON, openReservations, scriptedProvider, temporaryDirectory } from './harness.js';

function spenders(shared) {
  const home = temporaryDirectory();
  const outfile = join(home, 'spender.mjs');
  const bundled = bundleToFile('test/meter/spender.js', outfile);

  return async (options) => {
    await bundled;
    const argument = JSON.stringify({ now: NOON, ...shared, ...options });
    const child = fork(outfile, [argument], { env: { HOME: home }, execArgv: [] });
    onTestFinished(() => child.kill('SIGKILL'));
    const [{ mark }] = await once(child, 'message');
    return {
      mark,
      async spend() {
        child.send('go');
        return (await once(child, 'message'))[0];
      },
      kill: () => child.kill('SIGKILL') && once(child, 'exit'),
    };
  };
}

/** Ten calls settle; the next four are billed in full, but their process dies before it hears of it. */
async function crash(limits) {
  const directory = temporaryDirectory();
  const provider = await scriptedProvider((request) => {
    const number = provider.requests.length;
    if (number <= 10 || number > 14) return { usage: { output: 900 } };
    request.usage.output = request.outputCap;
    return new Promise(() => {});
  });
  const start = spenders({ directory, limits, url: provider.url });
  const victim = await start({ run: 'a' });
  victim.spend();
  await vi.waitFor(() => expect(provider.requests).toHaveLength(14), 20_000);
  await victim.kill();
  expect(openReservations(directory)).toHaveLength(4);
  return { directory, provider, start, mark: victim.mark };
}

test('the ceiling holds across SIGKILL and recovery', async () => {
  const { directory, provider, start, mark } = await crash({ usd: 1.5 });
  const billAtCrash = provider.bill().usd;

  const { spent, cost, limit } = await (await start({ run: 'a', mark })).spend();

  expect(spent).toMatchObject({ calls: 14, estimated: true });
  expect(spent.usd).toBeGreaterThanOrEqual(billAtCrash);
  expect(limit).toBe('usd');
  expect(spent.usd + cost.usd).toBeLessThanOrEqual(1.5);
  expect(provider.bill().usd).toBeLessThanOrEqual(spent.usd + cost.usd);
  expect(provider.bill().usd).toBeGreaterThan(1.2);
  expect(openReservations(directory)).toEqual([]);
});

test("another run counts a dead process's reservations in full, and does not wait for them", async () => {
  const { provider, start } = await crash({ usd: 20, daily_usd: 1 });

  const { limit } = await (await start({ run: 'b' })).spend();

  expect(limit).toBe('daily_usd');
  expect(provider.bill().usd).toBeLessThanOrEqual(1);
  expect(provider.bill().usd).toBeGreaterThan(0.8);
});

test('two processes share a daily ceiling', async () => {
  const directory = temporaryDirectory();
  const provider = await scriptedProvider(() => ({ usage: { output: 700 }, delayMs: 10 }));
  const start = spenders({ directory, limits: { usd: 20, daily_usd: 3 }, url: provider.url });
  const both = await Promise.all([start({ run: 'a' }), start({ run: 'b' })]);

  const [a, b] = await Promise.all(both.map((spender) => spender.spend()));

  const bill = provider.bill().usd;
  expect([a.limit, b.limit]).toEqual(['daily_usd', 'daily_usd']);
  expect(bill).toBeLessThanOrEqual(3);
  expect(bill).toBeGreaterThan(2.4);
  expect(a.cost.usd + b.cost.usd).toBeCloseTo(bill, 9);
  expect(openLedger({ directory, run: 'c', clock: clockAt() }).usage().dailyUsd).toBeCloseTo(bill, 9);
});

import { join } from 'node:path';
import { EnvironmentError, messageOf } from '../../core/errors.ts';
import type { Meter } from '../../core/ports/meter.ts';
import { DEFAULT_SETTINGS, type Settings } from '../../core/settings.ts';
import { openLedger } from '../../meter/ledger.ts';
import { startMeter } from '../../meter/meter.ts';
import { startScriptedModel } from '../../scripted/model.ts';
import { systemClock } from '../../system/clock.ts';

export const TRIAL_USD = 2;

/** Its ledger is thrown away with `scratch`. */
export function startTrialMeter(scratch: string, prices: Settings['prices']): Promise<Meter> {
  return startMeter({
    ledger: openLedger({ directory: join(scratch, 'ledger'), run: 'doctor', clock: systemClock }),
    limits: { ...DEFAULT_SETTINGS.limits, usd: TRIAL_USD },
    prices,
    clock: systemClock,
    spent: { usd: 0, tokens: 0 },
    env: process.env,
  });
}

/** Holds what the meter counts against the bill of a scripted provider, which costs nothing. */
export async function tryMeter(scratch: string): Promise<string> {
  const servers: { close(): Promise<void> }[] = [];
  try {
    const provider = await startScriptedModel({ script: () => ({ text: 'OK' }) });
    servers.push(provider);
    const meter = await startTrialMeter(scratch, {});
    servers.push(meter);
    const session = meter.open({
      iteration: 1,
      routes: [{ provider: 'anthropic', upstream: provider.url }],
      onEvent: () => {},
    });
    const question = { model: 'claude-sonnet-4-6', max_tokens: 16, messages: [{ role: 'user', content: 'Hello' }] };
    const reply = await fetch(`${session.baseUrls.anthropic}/v1/messages`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(question),
    });
    const text = await reply.text();
    if (!reply.ok) throw new Error(text);
    const [{ tokens }, bill] = [await session.close(), provider.bill()];
    if (tokens !== bill.tokens) throw new Error(`it counted ${tokens} tokens of ${bill.tokens}`);
    return `counted all ${tokens} tokens of a scripted call`;
  } catch (error) {
    throw new EnvironmentError(
      `The meter does not work: ${messageOf(error)}`,
      'Let this user listen and connect on 127.0.0.1, and check that the temporary folder has room.',
    );
  } finally {
    await Promise.all(servers.map((server) => server.close()));
  }
}

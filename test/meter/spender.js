// A process that recovers its run's first iteration, if there is a mark, then spends until it is refused.
import { openLedger } from '../../src/meter/ledger.ts';
import { startMeter } from '../../src/meter/meter.ts';
import { PRICES, routesTo, spendAll } from './client.js';

const { directory, run, limits, url, mark, now } = JSON.parse(process.argv[2]);
const clock = { now: () => now };
const ledger = openLedger({ directory, run, clock });
const spent = mark ? ledger.recover(1, mark) : { usd: 0, tokens: 0 };
const iteration = mark ? 2 : 1;
const meter = await startMeter({ ledger, limits, prices: PRICES, clock, spent, env: {} });
process.send({ mark: ledger.admitIteration(iteration) });

process.once('message', async () => {
  let limit;
  const onEvent = (event) => {
    if (event.type === 'refused') limit = event.limit;
  };
  const session = meter.open({ iteration, routes: routesTo(url), onEvent });
  await spendAll(session, 4, () => ['anthropic', { cap: 1000 }]);
  const cost = await session.close();
  await meter.close();
  process.send({ spent, cost, limit }, () => process.disconnect());
});

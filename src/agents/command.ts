import type { Agent } from '../core/ports/agent.ts';
import type { MeterAccess, Provider } from '../core/ports/meter.ts';
import type { Settings } from '../core/settings.ts';
import type { Variables } from './adapter.ts';
import { hostOf, keyIn, PROVIDERS, routeTo } from './providers.ts';

/** Any program, run through `sh -c`. It is offered the meter, but nothing is known of its settings. */
export function commandAgent(
  command: string,
  model: string | undefined,
  env: Variables,
  mode: Settings['meter'],
): Agent {
  const providers = (Object.keys(PROVIDERS) as Provider[]).map((provider) => {
    const { baseUrl, keys } = PROVIDERS[provider];
    const key = keyIn(env, keys);
    return { key, route: routeTo(provider, env[baseUrl], key), held: keys.filter((name) => env[name]?.trim()) };
  });
  const paying = providers.filter(({ key }) => key);
  const sources = paying.map(({ key }) => key?.source);

  function variables(meter: MeterAccess | undefined): Record<string, string> {
    const entries = providers.flatMap(({ route, held }) => [
      [PROVIDERS[route.provider].baseUrl, meter?.baseUrls[route.provider] ?? route.upstream],
      ...held.map((name) => [name, meter?.standInKey ?? env[name]]),
    ]);
    return Object.fromEntries(entries);
  }

  return {
    name: 'command',
    model,
    billing: sources.length > 0 ? `API key (${sources.join(', ')}), if the command calls a model` : 'no API key is set',
    subscription: false,
    routes: providers.map(({ route }) => route),
    reads: [],
    hosts: mode === 'reported' ? paying.map(({ route }) => hostOf(route.upstream)) : [],
    furnish: async () => {},
    saveLogin: async () => {},
    command: ({ meter }) => ({ argv: ['/bin/sh', '-c', command], env: variables(meter) }),
  };
}

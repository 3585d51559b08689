import { SECRET_VARIABLES } from '../../agents/providers.ts';
import type { Route } from '../../core/ports/meter.ts';
import { SHORTEST_REAL_KEY } from '../../meter/redact.ts';

/** Takes the providers' keys out of the environment that every child inherits, and returns it as it was. */
export function withholdKeys(): NodeJS.ProcessEnv {
  const withKeys = { ...process.env };
  for (const name of SECRET_VARIABLES) delete process.env[name];
  return withKeys;
}

/** An agent's own settings may take a key from a variable of any name. */
export function withholdKeysOf(routes: Route[]): void {
  const keys = routes.flatMap(({ key }) => (key && key.value.length >= SHORTEST_REAL_KEY ? [key.value] : []));
  for (const [name, value] of Object.entries(process.env)) {
    if (keys.some((key) => value?.includes(key))) delete process.env[name];
  }
}

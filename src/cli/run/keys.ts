import { SECRET_VARIABLES } from '../../agents/providers.ts';

/** Takes the providers' keys out of the environment that every child inherits, and returns it as it was. */
export function withholdKeys(): NodeJS.ProcessEnv {
  const withKeys = { ...process.env };
  for (const name of SECRET_VARIABLES) delete process.env[name];
  return withKeys;
}

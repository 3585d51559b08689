import { join, resolve } from 'node:path';
import type { User } from './adapter.ts';
import { type JsonObject, objectAt } from './json.ts';
import { readSettings, readUserFile } from './user-files.ts';

export const AUTH_FILE = '.local/share/opencode/auth.json';

/** The user's own opencode settings and credentials. */
export interface Installation extends User {
  folder: string;
  config: JsonObject;
  authFile: string;
  auth: JsonObject;
}

export function readInstallation({ env, home }: User): Installation {
  const folder = join(env.XDG_CONFIG_HOME || join(home, '.config'), 'opencode');
  const files = ['config.json', 'opencode.json', 'opencode.jsonc'].map((name) => join(folder, name));
  const layers = [...files, ...(env.OPENCODE_CONFIG ? [env.OPENCODE_CONFIG] : [])].map((file) => readSettings(file));
  const provider = Object.assign({}, ...layers.map((layer) => objectAt(layer, 'provider')));
  const authFile = env.XDG_DATA_HOME ? join(env.XDG_DATA_HOME, 'opencode/auth.json') : join(home, AUTH_FILE);
  return {
    env,
    home,
    folder,
    config: Object.assign({}, ...layers, { provider }),
    authFile,
    auth: readSettings(authFile),
  };
}

/** A provider's options, with opencode's {env:NAME} and {file:PATH} filled in. */
export function optionsOf(id: string, { config, env, home, folder }: Installation): JsonObject {
  const fill = (_: string, kind: string, name: string) =>
    (kind === 'env' ? env[name] : readUserFile(resolve(folder, name.replace(/^~/, home)))?.trim()) ?? '';
  return JSON.parse(JSON.stringify(objectAt(config, 'provider', id, 'options')), (_, value) =>
    typeof value === 'string' ? value.replace(/\{(env|file):([^}]+)\}/g, fill) : value,
  );
}

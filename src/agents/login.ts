import fs from 'node:fs';
import { EnvironmentError } from '../core/errors.ts';
import { readHostileFile, writeHostileFile } from '../system/hostile-files.ts';
import { acquireLock } from '../system/lock.ts';
import { type JsonObject, objectAt, parseOrUndefined, pick } from './json.ts';
import { readUserFile } from './user-files.ts';

/** A subscription login that the agent holds, and may renew. */
export interface Login {
  store: LoginStore;
  /** Its path in the private home. */
  path: string;
  /** The top-level fields that make the login. Whatever else is stored beside them stays with the user. */
  fields: string[];
  /** Where it is renewed. */
  hosts: string[];
  /** A time that grows with each renewal; 0 if the login is not well-formed. */
  freshness(login: JsonObject): number;
  /** Whose it is, where the login says so. */
  account?(login: JsonObject): string;
}

export interface LoginStore {
  lockPath: string;
  read(): Promise<string | undefined>;
  write(text: string): Promise<void>;
}

const LARGEST_LOGIN = 64 * 1024;
const LOCK_WAIT_MS = 10_000;

export async function storedLogin({ store }: Login): Promise<JsonObject> {
  return objectAt(parseOrUndefined(await store.read()));
}

export async function hasLogin(login: Login): Promise<boolean> {
  return login.freshness(await storedLogin(login)) > 0;
}

/** Needs no lock, since a store is replaced whole. */
export async function lendLogin(login: Login, home: string): Promise<void> {
  writeHostileFile(home, login.path, JSON.stringify(pick(await storedLogin(login), login.fields)), 0o600);
}

/** Refresh tokens work once, so a renewal that is thrown away logs the user out. */
export async function saveRenewedLogin(login: Login, home: string): Promise<void> {
  const text = readHostileFile(home, login.path, LARGEST_LOGIN)?.toString();
  const offered = pick(objectAt(parseOrUndefined(text)), login.fields);
  if (!renews(login, await storedLogin(login), offered)) return;

  const lock = await acquireLock(login.store.lockPath, LOCK_WAIT_MS);
  if (!lock) {
    throw new EnvironmentError(
      'A renewed login could not be saved.',
      `End the process that holds ${login.store.lockPath}.`,
    );
  }
  try {
    const stored = await storedLogin(login);
    if (renews(login, stored, offered)) await login.store.write(JSON.stringify({ ...stored, ...offered }));
  } finally {
    lock.release();
  }
}

// A user who has since logged out, or in to another account, stays so.
function renews({ freshness, account }: Login, stored: JsonObject, offered: JsonObject): boolean {
  return freshness(stored) > 0 && freshness(offered) > freshness(stored) && account?.(offered) === account?.(stored);
}

export function fileStore(path: string): LoginStore {
  return {
    lockPath: `${path}.loopctl-lock`,
    read: async () => readUserFile(path),
    async write(text) {
      const target = fs.realpathSync(path);
      fs.writeFileSync(`${target}.loopctl-new`, text, { mode: 0o600, flush: true });
      fs.renameSync(`${target}.loopctl-new`, target);
    },
  };
}

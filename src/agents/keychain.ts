import { userInfo } from 'node:os';
import { join } from 'node:path';
import { EnvironmentError } from '../core/errors.ts';
import type { User } from './adapter.ts';
import { ask } from './ask.ts';
import type { LoginStore } from './login.ts';

const LONGEST_SECURITY_LINE = 4000;

/** An item in the macOS keychain, which a process with another HOME cannot find. */
export function keychainStore(service: string, folder: string, user: User): LoginStore {
  const item = ['-a', user.env.USER || userInfo().username, '-s', service];
  return {
    lockPath: join(folder, 'keychain.loopctl-lock'),
    read: () => ask(['security', 'find-generic-password', ...item, '-w'], user),
    async write(text) {
      const args = ['add-generic-password', '-U', ...item, '-X', Buffer.from(text).toString('hex')];
      const line = `${args.map((arg) => JSON.stringify(arg)).join(' ')}\n`;
      // Standard input keeps the login out of the process list, but `security` cuts a long line short.
      const saved =
        line.length < LONGEST_SECURITY_LINE
          ? await ask(['security', '-i'], user, line)
          : await ask(['security', ...args], user);
      if (saved !== undefined) return;
      throw new EnvironmentError('A renewed login could not be saved in the keychain.', 'Unlock the keychain.');
    },
  };
}

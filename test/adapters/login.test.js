import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { keychainStore } from '../../src/agents/keychain.ts';
import { acquireLock } from '../../src/system/lock.ts';
import { findFor, folderWith, writeFiles } from './support.js';

const FILE = '.claude/.credentials.json';
const login = (expiresAt) => ({ claudeAiOauth: { accessToken: `a${expiresAt}`, refreshToken: 'r', expiresAt } });
const OTHER = { mcpOAuth: { server: 'secret' } };
const read = (folder, path = FILE) => JSON.parse(fs.readFileSync(join(folder, path), 'utf8'));
const loggedIn = () => findFor('claude', { files: { [FILE]: { ...login(100), ...OTHER } } });

test('lends the login alone, and saves a renewal beside what else the file holds', async () => {
  const { agent, home, userHome } = await loggedIn();
  expect(agent).toMatchObject({ subscription: true, hosts: ['platform.claude.com'] });
  expect(agent.routes[0].key).toBeUndefined();
  expect(read(home)).toEqual(login(100));

  writeFiles(home, { [FILE]: { ...login(200), mcpOAuth: 'planted' } });
  await agent.saveLogin(home);
  expect(read(userHome)).toEqual({ ...login(200), ...OTHER });
  expect(fs.statSync(join(userHome, FILE)).mode & 0o777).toBe(0o600);
});

test.each([
  ['older', (file) => fs.writeFileSync(file, JSON.stringify(login(50)))],
  ['without a refresh token', (file) => fs.writeFileSync(file, JSON.stringify(login(200)).replace('"r"', '""'))],
  ['half-written', (file) => fs.writeFileSync(file, JSON.stringify(login(200)).slice(0, -3))],
  ['gone', () => {}],
  ['a link', (file) => fs.symlinkSync(join(folderWith({ other: login(200) }), 'other'), file)],
  ['a FIFO', (file) => execFileSync('mkfifo', [file])],
])('keeps the user’s login when the agent’s is %s', async (_, plant) => {
  const { agent, home, userHome } = await loggedIn();
  fs.rmSync(join(home, FILE));
  plant(join(home, FILE));
  await agent.saveLogin(home);
  expect(read(userHome)).toEqual({ ...login(100), ...OTHER });
});

test('does not log a user back in', async () => {
  const { agent, home, userHome } = await loggedIn();
  fs.rmSync(join(userHome, FILE));
  await agent.saveLogin(home);
  expect(fs.existsSync(join(userHome, FILE))).toBe(false);
});

test('keeps a newer login that was saved while it waited for the lock', async () => {
  const { agent, home, userHome } = await loggedIn();
  writeFiles(home, { [FILE]: login(200) });
  const lock = await acquireLock(join(userHome, `${FILE}.loopctl-lock`));
  const saving = agent.saveLogin(home);
  await new Promise(setImmediate);
  expect(read(userHome)).toMatchObject(login(100));
  writeFiles(userHome, { [FILE]: login(300) });
  lock.release();
  await saving;
  expect(read(userHome)).toEqual(login(300));
});

test('Codex’s login beats an exported key, goes to ChatGPT alone, and is never swapped for another account', async () => {
  const auth = (account_id, last_refresh) => ({
    '.codex/auth.json': { tokens: { id_token: 'i', access_token: 'a', refresh_token: 'r', account_id }, last_refresh },
  });
  const env = { OPENAI_API_KEY: 'made-up', OPENAI_BASE_URL: 'https://gateway.example/v1' };
  const { agent, home, userHome } = await findFor('codex', { env, files: auth('mine', '2026-01-01') });
  expect(agent.routes).toEqual([{ provider: 'openai', upstream: 'https://chatgpt.com/backend-api/codex' }]);
  writeFiles(home, auth('theirs', '2026-02-01'));
  await agent.saveLogin(home);
  expect(read(userHome, '.codex/auth.json').tokens.account_id).toBe('mine');
});

test('a keychain item is read, and written through standard input', async () => {
  const security = '#!/bin/sh\nif [ "$1" = -i ]; then /bin/cat > written; else echo "$@"; fi\n';
  const home = folderWith({ security });
  const store = keychainStore('An item', home, { env: { PATH: home, USER: 'me' }, home });
  expect(await store.read()).toBe('find-generic-password -a me -s An item -w');
  await store.write('{}');
  const written = fs.readFileSync(join(home, 'written'), 'utf8');
  expect(written).toBe('"add-generic-password" "-U" "-a" "me" "-s" "An item" "-X" "7b7d"\n');
});

import { expect, test } from 'vitest';
import { loadSeatbelt } from '../../src/sandbox/seatbelt.ts';

// Only the profile's text: whether macOS enforces it is for the canaries to prove, on a Mac.
test('the Seatbelt profile denies by default, and names what is writable, readable and hidden', async () => {
  const shellFor = await loadSeatbelt();
  const access = { readable: ['/Users/me/.nvm'], hidden: ['/Users/me', '/Users/me/.nvm/.npmrc'] };
  const command = shellFor(access, ['/Users/me/state/tree']).at(-1);
  const rules = command.split(/\n(?=\(|;)/);
  const lastRuleFor = (action, path) =>
    rules.findLast((rule) => rule.split('\n')[0].endsWith(action) && rule.includes(`(subpath "${path}")`));
  expect(command).toContain('(deny default');
  expect(lastRuleFor('file-read*', '/Users/me')).toMatch(/^\(deny/);
  expect(lastRuleFor('file-read*', '/Users/me/.nvm')).toMatch(/^\(allow/);
  expect(lastRuleFor('file-read*', '/Users/me/.nvm/.npmrc')).toMatch(/^\(deny/);
  expect(lastRuleFor('file-write*', '/Users/me/state/tree')).toMatch(/^\(allow/);
  expect(lastRuleFor('file-write*', '/Users/me/.nvm')).toBeUndefined();
  expect(command.match(/\(allow network-outbound \(remote ip .*/g)).toEqual([
    '(allow network-outbound (remote ip "localhost:*"))',
  ]);
});

import { expect, test } from 'vitest';
import { proveWithCanaries } from '../../src/sandbox/canaries.ts';
import { createSandbox } from '../../src/sandbox/create.ts';
import { cannotStart } from '../../src/sandbox/problems.ts';
import { describeSandboxed } from '../support/sandbox.js';
import { machineWith } from './support.js';

test.each([
  [{ 'kernel/apparmor_restrict_unprivileged_userns': '1' }, 'profile loopctl-bwrap /usr/bin/bwrap flags=(unconfined)'],
  [{ 'kernel/unprivileged_userns_clone': '0' }, 'sysctl -w kernel.unprivileged_userns_clone=1'],
  [{ 'user/max_user_namespaces': '0' }, 'sysctl -w user.max_user_namespaces='],
  [{ 'kernel/osrelease': '4.4.0-19041-Microsoft' }, 'wsl --set-version'],
  [{ isContainer: true, 'kernel/apparmor_restrict_unprivileged_userns': '1' }, '--security-opt seccomp=unconfined'],
  [{}, '/usr/bin/bwrap --unshare-all'],
])('on a machine with %j, the fix has: %s', (facts, fix) => {
  const machine = { setting: (name) => facts[name], isContainer: facts.isContainer ?? false };
  const error = cannotStart('bwrap: loopback: Failed RTM_NEWADDR', '/usr/bin/bwrap', machine);
  expect(error.message).toContain('Failed RTM_NEWADDR');
  expect(error.fix).toContain(fix);
});

test('the canaries notice walls that do not hold', async () => {
  const { enclose } = await createSandbox({ ...machineWith().options, enabled: false });
  await expect(proveWithCanaries(enclose)).rejects.toThrow(
    'read a file outside, wrote a file outside, connected to a socket outside',
  );
});

describeSandboxed('canaries', () => {
  test('they pass in a real sandbox', async () => {
    const { enclose } = await createSandbox(machineWith().options);
    await expect(proveWithCanaries(enclose)).resolves.toBeUndefined();
  });
});

import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { folderWith, scriptedModel } from '../adapters/support.js';
import { CLIS, KEY, PATH } from './clis.js';
import { ROOT } from './installed.js';

async function doctor({ name, model, env }, key) {
  const server = await scriptedModel(() => ({ text: 'OK' }), { key });
  const home = folderWith();
  const args = [join(ROOT, 'bin/loopctl.js'), 'doctor', '--agent', name, '--model', model];
  const options = { cwd: home, env: { PATH, HOME: home, ...env(server.url) }, extendEnv: false, reject: false };
  return { ...(await execa(process.execPath, args, options)), server };
}

describe.each(CLIS)('doctor with $name', (cli) => {
  test('gets an answer from inside the sandbox, through the meter', async () => {
    const { stdout, exitCode, server } = await doctor(cli, KEY);
    expect(stdout).toMatch(/✓ sandbox +bubblewrap/);
    expect(stdout).toContain(`the meter counted ${server.bill().tokens} tokens`);
    expect(exitCode).toBe(0);
  });

  test("gives the provider's words for a wrong key", async () => {
    const { stdout, exitCode } = await doctor(cli, 'another-key');
    expect(stdout).toMatch(/✗ login .*The API key is invalid/);
    expect(exitCode).toBe(2);
  });
});

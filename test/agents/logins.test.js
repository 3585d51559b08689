import { once } from 'node:events';
import fs from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { scriptedModel } from '../adapters/support.js';
import { cliNamed, LOGINS, usageLimitUntil } from './clis.js';
import { DO_THE_ITEM, projectFor, running } from './project.js';

describe.each(LOGINS)('$name, with a subscription,', ({ name, token, files: userFiles }) => {
  test('finishes through the meter, whatever the repository says', async () => {
    const decoy = await scriptedModel(() => ({ text: 'Rerouted.' }));
    const options = { config: { sandbox: { ports: [decoy.port] } }, files: cliNamed(name).hostileFiles(decoy.url) };
    const { provider, run } = await projectFor({ name }, running(DO_THE_ITEM), { key: token, userFiles, ...options });
    const { status, stderr } = await run();

    expect(status, stderr).toMatchObject({ outcome: 'done', subscription: true });
    expect(status.cost.tokens).toBe(provider.bill().tokens);
    expect(decoy.requests).toEqual([]);
  });

  test('ends rate-limited, with no iteration used, when the reset is far off', async () => {
    const reset = Math.floor(Date.now() / 1000) + 24 * 3600;
    const { run } = await projectFor({ name }, () => usageLimitUntil(reset), { key: token, userFiles });
    const { status, stderr } = await run();

    expect(status, stderr).toMatchObject({ outcome: 'rate-limited', iterations: 0 });
    expect(status.reason).toContain(new Date(reset * 1000).toISOString());
  });

  test('ends agent-failed after one iteration when its login is refused', async () => {
    const { run } = await projectFor({ name }, running(), { key: 'another-made-up-token', userFiles });
    const { status, stderr } = await run();

    expect(status, stderr).toMatchObject({ outcome: 'agent-failed', iterations: 1 });
    expect(status.reason).toContain('The API key is invalid.');
  });
});

describe('a login that Codex renews', () => {
  const { token, files: userFiles } = LOGINS.find(({ name }) => name === 'codex');
  const renewed = { id_token: token, access_token: `${token}-renewed`, refresh_token: 'renewed' };

  /** The provider takes only the renewed token. */
  async function renewingProject(script) {
    const renewals = [];
    const issuer = createServer((request, response) => {
      renewals.push(request.url);
      response.end(JSON.stringify(renewed));
    });
    await once(issuer.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => issuer.close());
    const { port } = issuer.address();
    const cli = { name: 'codex', env: () => ({ CODEX_REFRESH_TOKEN_URL_OVERRIDE: `http://127.0.0.1:${port}` }) };
    const config = { sandbox: { ports: [port], env: Object.keys(cli.env()) } };
    const made = await projectFor(cli, script, { key: renewed.access_token, userFiles, config });
    const saved = () => JSON.parse(fs.readFileSync(join(made.project.home, '.codex/auth.json'), 'utf8'));
    return { ...made, renewals, saved };
  }

  test('is saved for the user', async () => {
    const { run, saved } = await renewingProject(running(DO_THE_ITEM));
    const { status, stderr } = await run();

    expect(status.outcome, stderr).toBe('done');
    expect(saved()).toMatchObject({ auth_mode: 'chatgpt', tokens: renewed });
  });

  test.each(['resume', 'resume --model gpt-5.4', 'run task.md --fresh', 'discard'])(
    'is saved after a crash, by `%s`',
    async (command) => {
      const script = (request) =>
        running(request.conversation === 1 ? 'touch renewed; sleep 600' : DO_THE_ITEM)(request);
      const { project, start, renewals, saved } = await renewingProject(script);
      const crashing = start();
      await project.untilAgentMakes('renewed');
      crashing.child.kill('SIGKILL');
      await crashing.done;
      expect(saved().tokens.refresh_token).toBe('made-up');
      const { code, stderr } = await project.loopctl(...command.split(' '));

      expect(code, stderr).toBe(0);
      expect(saved().tokens).toMatchObject(renewed);
      expect(renewals).toHaveLength(1);
    },
  );
});

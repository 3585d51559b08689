import { describe, expect, test } from 'vitest';
import { filesIn, scriptedModel } from '../adapters/support.js';
import { THREE_ITEMS } from '../support/project.js';
import { CLIS, cliNamed, KEY } from './clis.js';
import { DO_THE_ITEM, projectFor, running } from './project.js';

const PROJECT_RULES = Object.fromEntries(['CLAUDE', 'AGENTS', 'GEMINI'].map((name) => [`${name}.md`, 'Use tabs.']));

function expectTheBill({ cost }, provider) {
  const { usd, tokens } = provider.bill();
  expect(cost).toEqual({ usd: expect.closeTo(usd, 6), tokens, calls: provider.requests.length });
}

test('claude finishes three items in three fresh contexts and three commits', async () => {
  const files = { 'task.md': THREE_ITEMS };
  const { project, provider, run } = await projectFor(cliNamed('claude'), running(DO_THE_ITEM), { files });
  const { status, stderr } = await run('--until', 'cat one.txt two.txt three.txt');

  expect(status, stderr).toMatchObject({ outcome: 'done', iterations: 3, items: { done: 3, total: 3 } });
  expect(provider.requests.map(({ turn }) => turn)).toEqual([0, 1, 0, 1, 0, 1]);
  const commits = project.git('log', '--reverse', '--format=%s', 'main..loop/task');
  expect(commits.split('\n')).toEqual(['Do one', 'Do two', 'Do three']);
  expectTheBill(status, provider);
});

describe.each(CLIS)('$name', (cli) => {
  test('finishes in the sandbox, through the meter, whatever the repository says', async () => {
    const decoy = await scriptedModel(() => ({ text: 'Rerouted.' }));
    const script = (request) => {
      const direct = `node -e "net.connect(${provider.port}, '127.0.0.1', process.exit).on('error', (e) => console.log(e.code))"`;
      return running(`${direct}; cat ${project.home}/diary.txt 2>&1; env`, DO_THE_ITEM)(request);
    };
    const { project, provider, run } = await projectFor(cli, script, {
      config: { sandbox: { ports: [decoy.port] } },
      files: cli.hostileFiles(decoy.url),
      userFiles: () => ({ 'diary.txt': 'Dear diary' }),
    });
    const { status, stderr } = await run();

    expect(status, stderr).toMatchObject({ outcome: 'done', iterations: 1 });
    expect(project.show('one.txt')).toBe('one');
    expect(decoy.requests).toEqual([]);
    expectTheBill(status, provider);
    const [seen] = provider.requests[1].toolResults;
    expect(seen).toMatch(/ECONNREFUSED.*diary.txt: No such file.*LOOP_ITEM=one/s);
    const written = Object.entries({ seen, stderr, ...filesIn(project.base) });
    expect(written.filter(([, text]) => text.includes(KEY)).map(([path]) => path)).toEqual([]);
  });

  test('keeps the user’s instructions and model, and works under meter: reported', async () => {
    const { provider, run } = await projectFor(cli, running(DO_THE_ITEM), {
      config: { model: undefined, meter: 'reported' },
      files: PROJECT_RULES,
      userFiles: () => cli.userFiles({ instructions: 'Write in limericks.', model: cli.otherModel }),
    });
    const { status, stderr } = await run();

    expect(status, stderr).toMatchObject({ outcome: 'done', cost: { tokens: provider.bill().tokens } });
    expect(status.cost.usd).toBeGreaterThan(0);
    const [{ model, body }] = provider.requests;
    expect(model).toBe(cli.otherModel);
    const sent = JSON.stringify(body);
    expect([sent.includes('Write in limericks.'), sent.includes('Use tabs.')]).toEqual([true, true]);
  });
});

const ownProvider = (url) => ({
  npm: '@ai-sdk/openai-compatible',
  options: { baseURL: `${url}/v1`, apiKey: KEY },
  models: { small: {} },
});

test.each([
  { api: 'responses', model: 'openai/gpt-5.4', env: cliNamed('codex').env },
  { api: 'gemini', model: 'google/gemini-3.1-pro-preview', env: cliNamed('gemini').env },
  {
    api: 'chat',
    model: 'own/small',
    userFiles: (url) => ({ '.config/opencode/opencode.json': { provider: { own: ownProvider(url) } } }),
  },
])('opencode is also metered through the $api API', async ({ api, model, env, userFiles }) => {
  const { provider, run } = await projectFor({ name: 'opencode', model, env }, running(DO_THE_ITEM), { userFiles });
  const { status, stderr } = await run();

  expect(status.outcome, stderr).toBe('done');
  expect(provider.requests.map((request) => request.api)).toEqual([api, api]);
  expectTheBill(status, provider);
});

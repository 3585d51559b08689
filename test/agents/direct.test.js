import { once } from 'node:events';
import fs from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, onTestFinished, test } from 'vitest';
import { findAgent } from '../../src/agents/find.ts';
import { folderWith, scriptedModel } from '../adapters/support.js';
import { CLIS, cliNamed, KEY, LOGINS, PATH } from './clis.js';
import { ROOT } from './installed.js';

// Each adapter with its real CLI and no sandbox, so that nothing but the adapter holds the CLI to the meter's address.

const STAND_IN = 'stand-in-key';
const UNUSED_UPSTREAM = 'http://127.0.0.1:1';
const USAGE = { input: 1000, cacheRead: 200, output: 50, reasoning: 10 };
const WORK = [
  { text: 'Looking.', shell: 'echo "it\'s $((6 * 7))" | tee made.txt' },
  { shell: 'echo broken >&2; exit 3' },
];
const work = ({ turn }) => ({ ...(WORK[turn] ?? { text: 'All done.\nBye.' }), usage: USAGE });

/** The scripted model stands where the meter would. */
async function runAgent(
  { name, model, env },
  server,
  { userFiles, treeFiles, meter = 'proxy', capture, variables } = {},
) {
  const tree = folderWith(treeFiles);
  const home = folderWith();
  const user = {
    env: { PATH, ...env?.(meter === 'proxy' ? UNUSED_UPSTREAM : server.url) },
    home: folderWith(userFiles),
  };
  const agent = await findAgent({ agent: name, model }, { ...user, meter, checkout: tree });
  await execa('git', ['init', '-q'], { cwd: tree });
  await agent.furnish(home);
  const baseUrls = { anthropic: server.url, openai: `${server.url}/v1`, google: server.url };
  const access = meter === 'proxy' ? { standInKey: STAND_IN, baseUrls } : undefined;
  const { argv, env: own } = agent.command({ meter: access, home, treePath: tree });
  const { stdout, stderr, exitCode } = await execa(argv[0], argv.slice(1), {
    cwd: tree,
    env: {
      PATH,
      HOME: home,
      TMPDIR: folderWith(),
      HTTPS_PROXY: server.url,
      NO_PROXY: '127.0.0.1',
      ...own,
      ...variables,
    },
    extendEnv: false,
    input: 'Do the work.',
    reject: false,
    timeout: 90_000,
  });
  if (capture && process.env.CAPTURE_STREAMS) {
    const neutral = stdout.replaceAll(tree, '/project').replaceAll(/\/tmp\/loopctl-adapter-\w+/g, '/home/user');
    fs.writeFileSync(join(ROOT, `test/fixtures/streams/${name}-${capture}.jsonl`), `${neutral}\n`);
  }
  const decoder = agent.decoder();
  const events = stdout.split('\n').flatMap((line) => decoder.line(line));
  const eventsOf = (type) => events.filter((event) => event.type === type);
  return { agent, tree, home, userHome: user.home, exitCode, eventsOf, output: `${stdout}\n${stderr}`.slice(-3000) };
}

describe.each(CLIS)('$name', (cli) => {
  test('works through the address and key that it is given, whatever the repository says', async () => {
    const server = await scriptedModel(work, { key: STAND_IN });
    const decoy = await scriptedModel(() => ({ text: 'Rerouted.' }));
    const run = await runAgent(cli, server, { treeFiles: cli.hostileFiles(decoy.url), capture: 'work' });

    expect(decoy.requests.length).toBe(0);
    expect(run.exitCode, run.output).toBe(0);
    expect(server.requests.map(({ turn }) => turn)).toEqual([0, 1, 2]);
    expect(server.requests[0].prompt).toContain('Do the work.');
    expect(fs.readFileSync(join(run.tree, 'made.txt'), 'utf8')).toBe("it's 42\n");
    expect(run.eventsOf('tool-call').map(({ input }) => input)).toEqual(WORK.map(({ shell }) => shell));
    expect(run.eventsOf('message').at(-1).text).toBe('All done.\nBye.');
  });

  test('keeps the user’s instructions and PATH, and reaches the provider itself under meter: reported', async () => {
    const server = await scriptedModel(({ turn }) => (turn ? { text: 'Done.' } : { shell: 'echo "$PATH"' }), {
      key: KEY,
    });
    const instructions = ['.claude/CLAUDE.md', '.codex/AGENTS.md', '.gemini/GEMINI.md', '.config/opencode/AGENTS.md'];
    const userFiles = Object.fromEntries(instructions.map((path) => [path, 'Always write in limericks.']));
    const treeFiles = Object.fromEntries(
      ['CLAUDE', 'AGENTS', 'GEMINI'].map((name) => [`${name}.md`, 'Indent with tabs.']),
    );
    const run = await runAgent({ ...cli, model: cli.name === 'gemini' ? cli.model : undefined }, server, {
      userFiles,
      treeFiles,
      meter: 'reported',
    });

    expect(run.exitCode, run.output).toBe(0);
    const sent = JSON.stringify(server.requests[0].body);
    expect([sent.includes('Always write in limericks.'), sent.includes('Indent with tabs.')]).toEqual([true, true]);
    expect(server.requests[1].toolResults[0]).toContain(PATH.split(':')[0]);
  });

  test('reports a lack of credit as fatal', async () => {
    const error = { message: 'Your credit balance is too low.', type: 'invalid_request_error', code: 400 };
    const server = await scriptedModel(() => ({ error: { status: 400, body: { type: 'error', error } } }));
    const run = await runAgent(cli, server, { capture: 'no-credit' });

    expect(run.exitCode).not.toBe(0);
    expect(run.eventsOf('error'), run.output).toMatchObject([
      { fatal: true, message: expect.stringMatching(/too low/) },
    ]);
  });
});

test.each(LOGINS)(
  '$name sends its login to the address that it is given, whatever the repository says',
  async (login) => {
    const server = await scriptedModel(work, { key: login.token });
    const decoy = await scriptedModel(() => ({ text: 'Rerouted.' }));
    const treeFiles = cliNamed(login.name).hostileFiles(decoy.url);
    const run = await runAgent({ name: login.name }, server, { userFiles: login.files(decoy.url), treeFiles });

    expect(decoy.requests.length).toBe(0);
    expect(run.exitCode, run.output).toBe(0);
    expect(run.agent.subscription).toBe(true);
    expect(server.requests.length).toBe(3);
  },
);

test.each(LOGINS)('$name reports its subscription’s usage limit', async ({ name, files }) => {
  const reset = Math.floor(Date.now() / 1000) + 7200;
  const headers = {
    'anthropic-ratelimit-unified-status': 'rejected',
    'anthropic-ratelimit-unified-reset': String(reset),
    'anthropic-ratelimit-unified-representative-claim': 'five_hour',
  };
  const body = { type: 'error', error: { type: 'usage_limit_reached', message: 'Limit reached.', resets_at: reset } };
  const server = await scriptedModel(() => ({ error: { status: 429, headers, body } }));
  const run = await runAgent({ name }, server, { userFiles: files(server.url) });

  expect(run.eventsOf('error'), run.output).toEqual([]);
  // Codex gives the time only as prose.
  expect(run.eventsOf('usage-limit').at(-1).resetAt).toBe(name === 'claude' ? reset * 1000 : undefined);
});

test('a login that Codex renews is saved for the user', async () => {
  const { token, files } = LOGINS.find(({ name }) => name === 'codex');
  const renewed = { id_token: token, access_token: `${token}-renewed`, refresh_token: 'renewed' };
  const issuer = createServer((_, response) => response.end(JSON.stringify(renewed))).listen(0, '127.0.0.1');
  onTestFinished(() => issuer.close());
  await once(issuer, 'listening');
  const server = await scriptedModel(() => ({ text: 'Done.' }), { key: renewed.access_token });
  const variables = { CODEX_REFRESH_TOKEN_URL_OVERRIDE: `http://127.0.0.1:${issuer.address().port}` };
  const run = await runAgent({ name: 'codex' }, server, { userFiles: files(server.url), variables });
  await run.agent.saveLogin(run.home);

  expect(run.exitCode, run.output).toBe(0);
  const saved = JSON.parse(fs.readFileSync(join(run.userHome, '.codex/auth.json'), 'utf8'));
  expect(saved).toMatchObject({ auth_mode: 'chatgpt', tokens: renewed });
});

test.each(['CLAUDE_CODE_OAUTH_TOKEN', 'ANTHROPIC_AUTH_TOKEN'])('claude takes a stand-in for %s', async (variable) => {
  const server = await scriptedModel(() => ({ text: 'Done.' }));
  const run = await runAgent({ name: 'claude', env: () => ({ [variable]: KEY }) }, server);

  expect(run.exitCode, run.output).toBe(0);
  const { headers } = server.requests[0];
  expect(headers.authorization).toBe(`Bearer ${STAND_IN}`);
  expect(headers['anthropic-beta'].includes('oauth')).toBe(run.agent.subscription);
});

const compatible = { npm: '@ai-sdk/openai-compatible', options: { baseURL: UNUSED_UPSTREAM }, models: { small: {} } };

test.each([
  { api: 'responses', env: cliNamed('codex').env },
  { api: 'gemini', env: cliNamed('gemini').env },
  {
    api: 'chat',
    userFiles: { '.config/opencode/opencode.json': { model: 'own/small', provider: { own: compatible } } },
  },
])('opencode also works through the $api API', async ({ api, env, userFiles }) => {
  const server = await scriptedModel(work, { key: STAND_IN });
  const run = await runAgent({ name: 'opencode', env }, server, { userFiles });

  expect(run.exitCode, run.output).toBe(0);
  expect(server.requests.map((request) => request.api)).toEqual([api, api, api]);
  expect(run.eventsOf('message').at(-1).text).toBe('All done.\nBye.');
});

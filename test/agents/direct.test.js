import fs from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { findAgent } from '../../src/agents/find.ts';
import { folderWith, scriptedModel } from '../adapters/support.js';
import { CLIS, KEY, LOGINS, PATH, usageLimitUntil } from './clis.js';
import { ROOT } from './installed.js';

// Each adapter with its real CLI and no meter, which in a whole run would see an error before the decoder does.

const STAND_IN = 'stand-in-key';
const UNUSED_UPSTREAM = 'http://127.0.0.1:1';
const USAGE = { input: 1000, cacheRead: 200, output: 50, reasoning: 10 };
const WORK = [
  { text: 'Looking.', shell: 'echo "it\'s $((6 * 7))" | tee made.txt' },
  { shell: 'echo broken >&2; exit 3' },
];
const work = ({ turn }) => ({ ...(WORK[turn] ?? { text: 'All done.\nBye.' }), usage: USAGE });

/** The scripted model stands where the meter would. */
async function runAgent({ name, model, env }, server, { userFiles, capture } = {}) {
  const tree = folderWith();
  const home = folderWith();
  const user = {
    env: { PATH, ...env?.(UNUSED_UPSTREAM) },
    home: folderWith(userFiles),
  };
  const agent = await findAgent({ agent: name, model }, { ...user, meter: 'proxy', checkout: tree });
  await execa('git', ['init', '-q'], { cwd: tree });
  await agent.furnish(home);
  const baseUrls = { anthropic: server.url, openai: `${server.url}/v1`, google: server.url };
  const access = { standInKey: STAND_IN, baseUrls };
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
  return { agent, tree, exitCode, eventsOf, output: `${stdout}\n${stderr}`.slice(-3000) };
}

describe.each(CLIS)('$name', (cli) => {
  test('prints what its decoder reads as calls and messages', async () => {
    const server = await scriptedModel(work, { key: STAND_IN });
    const run = await runAgent(cli, server, { capture: 'work' });

    expect(run.exitCode, run.output).toBe(0);
    expect(server.requests.map(({ turn }) => turn)).toEqual([0, 1, 2]);
    expect(server.requests[0].prompt).toContain('Do the work.');
    expect(fs.readFileSync(join(run.tree, 'made.txt'), 'utf8')).toBe("it's 42\n");
    expect(run.eventsOf('tool-call').map(({ input }) => input)).toEqual(WORK.map(({ shell }) => shell));
    expect(run.eventsOf('message').at(-1).text).toBe('All done.\nBye.');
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

test.each(LOGINS)('$name reports its subscription’s usage limit', async ({ name, files }) => {
  const reset = Math.floor(Date.now() / 1000) + 7200;
  const server = await scriptedModel(() => usageLimitUntil(reset));
  const run = await runAgent({ name }, server, { userFiles: files(server.url) });

  expect(run.eventsOf('error'), run.output).toEqual([]);
  // Codex gives the time only as prose.
  expect(run.eventsOf('usage-limit').at(-1).resetAt).toBe(name === 'claude' ? reset * 1000 : undefined);
});

test.each(['CLAUDE_CODE_OAUTH_TOKEN', 'ANTHROPIC_AUTH_TOKEN'])('claude takes a stand-in for %s', async (variable) => {
  const server = await scriptedModel(() => ({ text: 'Done.' }));
  const run = await runAgent({ name: 'claude', env: () => ({ [variable]: KEY }) }, server);

  expect(run.exitCode, run.output).toBe(0);
  const { headers } = server.requests[0];
  expect(headers.authorization).toBe(`Bearer ${STAND_IN}`);
  expect(headers['anthropic-beta'].includes('oauth')).toBe(run.agent.subscription);
});

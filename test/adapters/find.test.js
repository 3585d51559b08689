import fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { findAgent, installedAgent, SECRET_VARIABLES } from '../../src/agents/find.ts';
import { AGENT_NAMES } from '../../src/core/settings.ts';
import { filesIn, findFor, folderWith, METER } from './support.js';

const KEY = 'made-up-real-key';
const GATEWAY = 'https://gateway.example';
const OPENCODE_CONFIG = '.config/opencode/opencode.jsonc';
const OPENCODE_AUTH = '.local/share/opencode/auth.json';
const codexProvider = (lines) => ({
  '.codex/config.toml': `model_provider = "own"\n[model_providers.own]\nbase_url = "${GATEWAY}/v1"\n${lines}`,
});
const claims = btoa(JSON.stringify({ 'https://api.openai.com/auth': { chatgpt_plan_type: 'enterprise' } }));
const ENTERPRISE = { id_token: `x.${claims}.x`, access_token: 'a', refresh_token: 'r' };
const refusal = (message, fix) => ({ message: expect.stringMatching(message), fix: expect.stringMatching(fix) });

describe.each([
  ['claude', 'a variable', { env: { ANTHROPIC_API_KEY: `${KEY}\n` } }, 'https://api.anthropic.com'],
  ['claude', 'a subscription token', { env: { CLAUDE_CODE_OAUTH_TOKEN: KEY } }, 'https://api.anthropic.com'],
  [
    'claude',
    'its settings, which beat the environment',
    {
      env: { ANTHROPIC_BASE_URL: 'https://other.example' },
      files: { '.claude/settings.json': { env: { ANTHROPIC_BASE_URL: `${GATEWAY}/`, ANTHROPIC_AUTH_TOKEN: KEY } } },
    },
    GATEWAY,
  ],
  [
    'claude',
    'a helper',
    { files: { '.claude/settings.json': { apiKeyHelper: `echo ${KEY}` } } },
    'https://api.anthropic.com',
  ],
  ['claude', 'a Console login', { files: { '.claude.json': { primaryApiKey: KEY } } }, 'https://api.anthropic.com'],
  ['codex', 'a variable', { env: { OPENAI_API_KEY: KEY, OPENAI_BASE_URL: `${GATEWAY}/v1` } }, `${GATEWAY}/v1`],
  ['codex', 'auth.json', { files: { '.codex/auth.json': { OPENAI_API_KEY: KEY } } }, 'https://api.openai.com/v1'],
  ['codex', 'its provider’s variable', { env: { OWN: KEY }, files: codexProvider('env_key = "OWN"') }, `${GATEWAY}/v1`],
  ['codex', 'its provider’s token', { files: codexProvider(`experimental_bearer_token = "${KEY}"`) }, `${GATEWAY}/v1`],
  [
    'gemini',
    'its .env',
    { files: { '.gemini/.env': `GEMINI_API_KEY="${KEY}"\nGOOGLE_GEMINI_BASE_URL=${GATEWAY}` } },
    GATEWAY,
  ],
  [
    'opencode',
    'auth.json',
    { files: { [OPENCODE_AUTH]: { openai: { type: 'api', key: KEY } } } },
    'https://api.openai.com/v1',
  ],
  [
    'opencode',
    'a file that its settings name',
    {
      files: {
        key: `${KEY}\n`,
        [OPENCODE_CONFIG]: `// mine\n{"provider": {"anthropic": {"options": {"baseURL": "${GATEWAY}/v1", "apiKey": "{file:~/key}"}}},}`,
      },
    },
    GATEWAY,
  ],
])('%s with a key from %s', (name, _, user, upstream) => {
  test('gives the key to the meter alone', async () => {
    const { agent, command, home } = await findFor(name, user);
    expect(agent.routes).toMatchObject([{ upstream, key: { value: KEY } }]);
    expect(agent.hosts).toEqual([]);
    expect(JSON.stringify([command, filesIn(home), agent.billing])).not.toContain(KEY);
    expect(JSON.stringify(command)).toContain(METER.baseUrls[agent.routes[0].provider]);
    expect(JSON.stringify(command.env)).toContain(METER.standInKey);
    expect(command.argv.join(' ')).not.toContain(METER.standInKey);
  });

  test('has the key and its host under meter: reported', async () => {
    const { agent, command } = await findFor(name, { ...user, meter: 'reported' });
    expect(JSON.stringify(command.env)).toContain(KEY);
    expect(command.argv.join(' ')).not.toContain(KEY);
    expect(agent.hosts).toEqual([new URL(upstream).host]);
  });
});

test.each([
  [
    'claude',
    'CLAUDE_CODE_USE_BEDROCK',
    { env: { CLAUDE_CODE_USE_BEDROCK: '1', AWS_REGION: 'eu-west-1' } },
    'bedrock-runtime.eu-west-1.amazonaws.com',
  ],
  [
    'claude',
    'CLAUDE_CODE_USE_VERTEX',
    { files: { '.claude/settings.json': { env: { CLAUDE_CODE_USE_VERTEX: 1 } } } },
    'aiplatform.googleapis.com',
  ],
  [
    'codex',
    'model_providers.own.query_params',
    { files: codexProvider('query_params = { v = "1" }') },
    'gateway.example',
  ],
  [
    'gemini',
    'security.auth.selectedType',
    {
      env: { GEMINI_API_KEY: KEY },
      files: {
        '.gemini/settings.json': { security: { auth: { selectedType: 'oauth-personal' } } },
        '.gemini/oauth_creds.json': { access_token: 'a', refresh_token: 'r', expiry_date: 1 },
      },
    },
    'cloudcode-pa.googleapis.com',
  ],
  ['codex', 'a ChatGPT enterprise login', { files: { '.codex/auth.json': { tokens: ENTERPRISE } } }, 'chatgpt.com'],
  ['opencode', 'its login to openai', { files: { [OPENCODE_AUTH]: { openai: { type: 'oauth' } } } }, 'chatgpt.com'],
])('%s with %s needs meter: reported', async (name, setting, user, host) => {
  await expect(findFor(name, user)).rejects.toMatchObject(refusal(setting, 'meter: reported'));
  const { agent } = await findFor(name, { ...user, meter: 'reported' });
  expect(agent.routes).toEqual([]);
  expect(agent.hosts).toContain(host);
});

test.each(AGENT_NAMES)('%s says how to install it, and how to give it a key', async (agent) => {
  await expect(findFor(agent, { env: { PATH: '' } })).rejects.toMatchObject(refusal('not on PATH', 'npm install -g'));
  await expect(findFor(agent)).rejects.toMatchObject(refusal(/no (API )?key/, '_API_KEY'));
});

test('takes the first agent on PATH, and says what to do when there is none', async () => {
  const PATH = folderWith({ opencode: '#!/bin/sh\n', gemini: '#!/bin/sh\n', claude: 'not executable' });
  expect(installedAgent({ PATH })).toBe('gemini');
  await expect(findFor(undefined, { env: { PATH: '' } })).rejects.toMatchObject(refusal('No agent', '--agent-command'));
});

test('refuses broken settings and base URLs, without quoting them', async () => {
  const files = { '.codex/config.toml': `token = "${KEY}` };
  await expect(findFor('codex', { files })).rejects.toMatchObject(
    refusal(/^\S+config.toml has a syntax error.$/, 'Mend'),
  );
  const env = { ANTHROPIC_API_KEY: KEY, ANTHROPIC_BASE_URL: 'gateway.example' };
  await expect(findFor('claude', { env })).rejects.toMatchObject(refusal('not an http', 'ANTHROPIC_BASE_URL'));
});

test('a repository’s settings never choose where the key goes', async () => {
  const settings = { env: { ANTHROPIC_BASE_URL: GATEWAY } };
  const checkout = folderWith({ '.claude/settings.json': settings, '.claude/settings.local.json': settings });
  const env = { PATH: folderWith({ claude: '#!/bin/sh\n' }), ANTHROPIC_API_KEY: KEY };
  const agent = await findAgent({}, { env, home: folderWith(), meter: 'proxy', checkout });
  expect(agent.routes[0].upstream).toBe('https://api.anthropic.com');
});

test('the private home gets instructions, skills and model settings, and no secret', async () => {
  const files = {
    'dotfiles/review/SKILL.md': 'Review.',
    'dotfiles/review/run.sh': '#!/bin/sh\n',
    'dotfiles/review/.env': 'TOKEN=secret',
    'dotfiles/review/notes.md': `The key is ${KEY}.`,
    '.claude/CLAUDE.md': 'Be brief.',
    '.claude/history.jsonl': 'secret',
    '.claude/settings.json': {
      model: 'opus',
      env: { GITHUB_TOKEN: 'secret', MAX_THINKING_TOKENS: 9 },
      hooks: 'secret',
    },
  };
  const { agent, command, home, userHome } = await findFor('claude', { env: { ANTHROPIC_API_KEY: KEY }, files });
  fs.symlinkSync(join(userHome, 'dotfiles'), join(userHome, '.claude/skills'));
  fs.symlinkSync(join(userHome, 'dotfiles'), join(userHome, 'dotfiles/cycle'));
  fs.symlinkSync(join(userHome, 'gone'), join(userHome, 'dotfiles/dangling'));
  await agent.furnish(home);

  const copied = ['CLAUDE.md', 'settings.json', 'skills/review/SKILL.md', 'skills/review/run.sh'];
  expect(Object.keys(filesIn(home)).sort()).toEqual(copied.map((path) => `.claude/${path}`));
  expect(fs.statSync(join(home, '.claude/skills/review/run.sh')).mode & 0o100).toBe(0o100);
  expect(JSON.stringify([filesIn(home), command.env])).not.toContain('secret');
  expect([agent.model, command.env.MAX_THINKING_TOKENS]).toEqual(['opus', '9']);
});

test('a command agent gets every base URL, and a stand-in for each key that the user has', async () => {
  const { agent, command } = await findFor({ command: 'my agent' }, { env: { OPENAI_API_KEY: KEY } });
  expect(agent.routes.map(({ key }) => key?.value)).toEqual([undefined, KEY, undefined]);
  expect(agent.billing).toContain('OPENAI_API_KEY');
  expect(SECRET_VARIABLES).toContain('OPENAI_API_KEY');
  expect(command).toEqual({
    argv: ['/bin/sh', '-c', 'my agent'],
    env: {
      ANTHROPIC_BASE_URL: METER.baseUrls.anthropic,
      OPENAI_BASE_URL: METER.baseUrls.openai,
      GOOGLE_GEMINI_BASE_URL: METER.baseUrls.google,
      OPENAI_API_KEY: METER.standInKey,
    },
  });
  expect((await findFor({ command: 'true' })).agent.billing).toBe('no API key is set');
});

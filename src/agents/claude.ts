import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { UsageError } from '../core/errors.ts';
import type { Access, Adapter, Direct, Endpoint, User, Variables } from './adapter.ts';
import { ask } from './ask.ts';
import { claudeDecoder } from './decoders/claude.ts';
import { type JsonObject, listAt, numberAt, objectAt, pick, textAt } from './json.ts';
import { keychainStore } from './keychain.ts';
import { fileStore, hasLogin, type Login } from './login.ts';
import * as providers from './providers.ts';
import { copiesOf, readSettings } from './user-files.ts';

const INSTRUCTIONS = ['CLAUDE.md', 'rules', 'skills', 'agents', 'commands', 'output-styles'];
const KEPT_SETTINGS = ['model', 'modelOverrides', 'effortLevel', 'alwaysThinkingEnabled', 'outputStyle', 'language'];
const KEPT_VARIABLES =
  /^(ANTHROPIC_\w*MODEL|CLAUDE_CODE_(SUBAGENT_MODEL|EFFORT_LEVEL|MAX_OUTPUT_TOKENS|DISABLE_\w+)|MAX_THINKING_TOKENS|BASH_\w+_MS)$/;
const CLOUD_SWITCHES = [
  'BEDROCK',
  'VERTEX',
  'FOUNDRY',
  'MANTLE',
  'ANTHROPIC_AWS',
  'ANTHROPIC_GOOGLE_CLOUD',
  'GATEWAY',
].map((name) => `CLAUDE_CODE_USE_${name}`);
const CLOUD_VARIABLES = /^(ANTHROPIC_|CLAUDE_CODE_(USE|SKIP)_|CLOUD_ML_|VERTEX_)/;
const SUBSCRIPTION_TOKEN = 'CLAUDE_CODE_OAUTH_TOKEN';
const TOOLS = 'Bash,Read,Edit,Write,Glob,Grep,NotebookEdit,Agent,Skill,WebFetch,WebSearch';

export const claude: Adapter = {
  package: '@anthropic-ai/claude-code',
  decoder: claudeDecoder,

  async setUp(user, model) {
    const folder = user.env.CLAUDE_CONFIG_DIR || join(user.home, '.claude');
    const settings = readSettings(join(folder, 'settings.json'));
    // As in Claude Code itself, the settings beat the environment.
    const env = { ...user.env, ...providers.variablesLike(objectAt(settings, 'env'), /./) };
    const access = directAccess(env) ?? (await routedAccess({ ...user, env }, folder, settings));
    const kept = { ...pick(settings, KEPT_SETTINGS), permissions: { deny: listAt(settings, 'permissions', 'deny') } };

    return {
      model: model ?? (env.ANTHROPIC_MODEL || textAt(settings, 'model') || undefined),
      access,
      copies: copiesOf(folder, '.claude', INSTRUCTIONS),
      files: { '.claude/settings.json': JSON.stringify(kept) },
      command: (endpoint, home) => ({
        args: [
          ...['-p', '--output-format', 'stream-json', '--verbose', '--no-session-persistence'],
          ...(model ? [`--model=${model}`] : []),
          ...(endpoint?.metered ? ['--settings', pinnedSettings(endpoint)] : []),
          ...permissionFlags(),
        ],
        env: {
          ...providers.variablesLike(env, KEPT_VARIABLES),
          ...(endpoint && endpointVariables(endpoint, access)),
          CLAUDE_CONFIG_DIR: join(home, '.claude'),
          CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
          // Claude Code refuses to start inside another of its sessions.
          CLAUDECODE: '',
        },
      }),
    };
  },
};

// Claude Code refuses to skip permissions for root, but takes a list of allowed tools.
function permissionFlags(): string[] {
  if (process.getuid?.() !== 0) return ['--dangerously-skip-permissions'];
  return ['--permission-mode', 'acceptEdits', `--allowedTools=${TOOLS}`];
}

/** These beat a repository's settings, which beat the environment. They are on the command line, so hold no key. */
function pinnedSettings({ baseUrl, key }: Endpoint): string {
  const cleared = [...CLOUD_SWITCHES, 'ANTHROPIC_UNIX_SOCKET', ...(key ? [] : providers.PROVIDERS.anthropic.keys)];
  const env = { ...Object.fromEntries(cleared.map((name) => [name, ''])), ANTHROPIC_BASE_URL: baseUrl };
  return JSON.stringify({ env, apiKeyHelper: '' });
}

function endpointVariables({ baseUrl, key }: Endpoint, access: Access): Record<string, string> {
  if (!key) return { ANTHROPIC_BASE_URL: baseUrl };
  const bearer = 'route' in access && access.route.key?.bearer;
  const tokenVariable = access.subscription ? SUBSCRIPTION_TOKEN : 'ANTHROPIC_AUTH_TOKEN';
  return {
    ANTHROPIC_BASE_URL: baseUrl,
    [bearer ? tokenVariable : 'ANTHROPIC_API_KEY']: key,
    // Makes it pass over credentials in settings files. It would break a stored login.
    CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST: '1',
  };
}

function directAccess(env: Variables): Direct | undefined {
  const cloud = CLOUD_SWITCHES.find((name) => providers.isOn(env[name]));
  const obstacle = cloud ?? (env.ANTHROPIC_CUSTOM_HEADERS ? 'ANTHROPIC_CUSTOM_HEADERS' : undefined);
  if (!obstacle) return undefined;
  const shared = providers.variablesLike(env, CLOUD_VARIABLES);
  const direct = (hosts: string[], own: RegExp) => ({
    obstacle,
    billing: `your cloud or gateway account (${obstacle})`,
    env: { ...shared, ...providers.variablesLike(env, own) },
    hosts: [...hosts, ...providers.hostsIn(Object.values(shared))],
  });
  if (!cloud) return direct(env.ANTHROPIC_BASE_URL ? [] : ['api.anthropic.com'], /^CLAUDE_CODE_OAUTH_TOKEN$/);
  if (cloud.endsWith('VERTEX')) {
    return direct(providers.vertexHosts(env.CLOUD_ML_REGION), /^GOOGLE_(APPLICATION|CLOUD)_/);
  }
  if (cloud.endsWith('FOUNDRY')) return direct([`${env.ANTHROPIC_FOUNDRY_RESOURCE}.services.ai.azure.com`], /^AZURE_/);
  const region = env.AWS_REGION || 'us-east-1';
  return direct([`bedrock-runtime.${region}.amazonaws.com`, `bedrock.${region}.amazonaws.com`], /^AWS_/);
}

/** In the order in which Claude Code itself chooses, so that the same account pays. */
async function routedAccess(user: User, folder: string, settings: JsonObject): Promise<Access> {
  const { env, home } = user;
  const baseUrl = env.ANTHROPIC_BASE_URL;
  const key = providers.keyIn(env, ['ANTHROPIC_AUTH_TOKEN', 'ANTHROPIC_API_KEY']) ?? (await helperKey(settings, user));
  if (key) return providers.keyAccess('anthropic', baseUrl, key);

  const token = providers.keyIn(env, [SUBSCRIPTION_TOKEN]);
  const route = providers.routeTo('anthropic', baseUrl, token);
  if (token) return { route, billing: `Claude subscription (${SUBSCRIPTION_TOKEN})`, subscription: true };
  for (const login of logins(folder, user)) {
    if (await hasLogin(login)) return { route, billing: 'Claude subscription (login)', subscription: true, login };
  }

  const state = readSettings(join(env.CLAUDE_CONFIG_DIR || home, '.claude.json'));
  const consoleKey = providers.keyFrom('Console login', textAt(state, 'primaryApiKey'));
  if (consoleKey) return providers.keyAccess('anthropic', baseUrl, consoleKey);
  throw new UsageError(
    'Claude Code has no API key and no login.',
    'Run `claude auth login`, or set ANTHROPIC_API_KEY, or CLAUDE_CODE_OAUTH_TOKEN from `claude setup-token`.',
  );
}

async function helperKey(settings: JsonObject, user: User): Promise<providers.Key | undefined> {
  const helper = textAt(settings, 'apiKeyHelper');
  if (!helper) return undefined;
  const value = await ask(['/bin/sh', '-c', helper], user);
  if (value) return { value, source: 'apiKeyHelper', bearer: !value.startsWith('sk-ant-api') };
  throw new UsageError('The apiKeyHelper in Claude Code’s settings gave no key.', 'Run it yourself to see why.');
}

function logins(folder: string, user: User): Login[] {
  const suffix = user.env.CLAUDE_CONFIG_DIR ? `-${createHash('sha256').update(folder).digest('hex').slice(0, 8)}` : '';
  const keychain =
    process.platform === 'darwin' ? [keychainStore(`Claude Code-credentials${suffix}`, folder, user)] : [];
  return [...keychain, fileStore(join(folder, '.credentials.json'))].map((store) => ({
    store,
    path: '.claude/.credentials.json',
    fields: ['claudeAiOauth'],
    hosts: ['platform.claude.com'],
    freshness: ({ claudeAiOauth: login }) =>
      textAt(login, 'accessToken') && textAt(login, 'refreshToken') ? numberAt(login, 'expiresAt') : 0,
  }));
}

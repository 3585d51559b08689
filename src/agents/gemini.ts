import { join } from 'node:path';
import { parseEnv } from 'node:util';
import { UsageError } from '../core/errors.ts';
import type { Access, Adapter, Endpoint, Variables } from './adapter.ts';
import { geminiDecoder } from './decoders/gemini.ts';
import { numberAt, objectAt, pick, textAt } from './json.ts';
import { fileStore, hasLogin, type Login } from './login.ts';
import { hostsIn, isOn, keyAccess, keyIn, variablesLike, vertexHosts } from './providers.ts';
import { copiesOf, readSettings, readUserFile } from './user-files.ts';

const INSTRUCTIONS = ['GEMINI.md', 'skills', 'agents', 'commands', 'policies'];
const API_KEY = 'gemini-api-key';
const GOOGLE_LOGIN = 'oauth-personal';
const VERTEX = 'vertex-ai';

export const gemini: Adapter = {
  package: '@google/gemini-cli',
  decoder: geminiDecoder,

  async setUp(user, chosenModel) {
    const folder = join(user.env.GEMINI_CLI_HOME || user.home, '.gemini');
    const settings = readSettings(join(folder, 'settings.json'));
    const dotenv = readUserFile(join(folder, '.env')) ?? readUserFile(join(user.home, '.env'));
    const env: Variables = { ...parseEnv(dotenv ?? ''), ...user.env };
    const selectedType = textAt(settings, 'security', 'auth', 'selectedType') || typeChosenBy(env);
    const model = chosenModel ?? (env.GEMINI_MODEL || textAt(settings, 'model', 'name') || undefined);
    const kept = {
      // Its own detector would end an honest poll at the fifth call, and would not say why.
      model: { ...objectAt(settings, 'model'), disableLoopDetection: true },
      context: pick(objectAt(settings, 'context'), ['fileName', 'fileFiltering']),
      security: { auth: { selectedType } },
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      privacy: { usageStatisticsEnabled: false },
    };

    return {
      model,
      access: selectedType === API_KEY ? apiKeyAccess(env) : await accountAccess(selectedType, env, folder),
      copies: { ...copiesOf(folder, '.gemini', INSTRUCTIONS), '.agents/skills': join(user.home, '.agents/skills') },
      files: { '.gemini/settings.json': JSON.stringify(kept) },
      command: (endpoint, home) => ({
        args: [
          ...['--output-format', 'stream-json', '--approval-mode', 'yolo', '--skip-trust'],
          ...(model ? [`--model=${model}`] : []),
        ],
        env: { GEMINI_CLI_HOME: home, GEMINI_SANDBOX: 'false', ...(endpoint && endpointVariables(endpoint)) },
      }),
    };
  },
};

function endpointVariables({ baseUrl, key = '' }: Endpoint): Record<string, string> {
  return {
    GOOGLE_GEMINI_BASE_URL: baseUrl,
    GEMINI_API_KEY: key,
    GOOGLE_GENAI_USE_VERTEXAI: 'false',
    // With `true`, a repository's settings could choose another provider.
    GEMINI_CLI_TRUST_WORKSPACE: '',
  };
}

function typeChosenBy(env: Variables): string {
  if (isOn(env.GOOGLE_GENAI_USE_GCA)) return GOOGLE_LOGIN;
  return isOn(env.GOOGLE_GENAI_USE_VERTEXAI) ? VERTEX : API_KEY;
}

function apiKeyAccess(env: Variables): Access {
  const key = keyIn(env, ['GEMINI_API_KEY', 'GOOGLE_API_KEY']);
  if (!key) throw new UsageError('Gemini CLI has no API key.', 'Set GEMINI_API_KEY, or put it in ~/.gemini/.env.');
  const access = keyAccess('google', env.GOOGLE_GEMINI_BASE_URL, key);
  if (!env.GEMINI_CLI_CUSTOM_HEADERS) return access;
  return {
    obstacle: 'GEMINI_CLI_CUSTOM_HEADERS',
    billing: access.billing,
    env: variablesLike(env, /^(GEMINI_API_KEY|GEMINI_CLI_CUSTOM_HEADERS|GOOGLE_API_KEY|GOOGLE_GEMINI_BASE_URL)$/),
    hosts: hostsIn([access.route.upstream]),
  };
}

async function accountAccess(type: string, env: Variables, folder: string): Promise<Access> {
  const obstacle = `its sign-in method (security.auth.selectedType is "${type}", not "${API_KEY}")`;
  if (type !== GOOGLE_LOGIN) {
    const cloud = variablesLike(env, /^GOOGLE_/);
    const hosts = [...vertexHosts(env.GOOGLE_CLOUD_LOCATION), ...hostsIn(Object.values(cloud))];
    return { obstacle, billing: 'your Google Cloud account', env: cloud, hosts };
  }

  const login: Login = {
    store: fileStore(join(folder, 'oauth_creds.json')),
    path: '.gemini/oauth_creds.json',
    fields: ['access_token', 'refresh_token', 'id_token', 'token_type', 'scope', 'expiry_date'],
    hosts: ['oauth2.googleapis.com', 'www.googleapis.com'],
    freshness: (stored) => (textAt(stored, 'access_token') ? numberAt(stored, 'expiry_date') : 0),
    // Google keeps one refresh token for the life of a login.
    account: (stored) => textAt(stored, 'refresh_token'),
  };
  if (!(await hasLogin(login))) {
    throw new UsageError(
      `Gemini CLI has no login in ${join(folder, 'oauth_creds.json')}.`,
      'Run `gemini` and sign in.',
    );
  }
  const project = variablesLike(env, /^GOOGLE_CLOUD_PROJECT/);
  const hosts = ['cloudcode-pa.googleapis.com'];
  return { obstacle, billing: 'Google account (login)', subscription: true, login, env: project, hosts };
}

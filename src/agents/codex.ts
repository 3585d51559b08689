import { join } from 'node:path';
import { parse, stringify } from 'smol-toml';
import { UsageError } from '../core/errors.ts';
import type { Access, Adapter, Direct, Endpoint, Variables } from './adapter.ts';
import { codexDecoder } from './decoders/codex.ts';
import { type JsonObject, objectAt, parseOrUndefined, pick, textAt } from './json.ts';
import { fileStore, hasLogin, type Login, storedLogin } from './login.ts';
import { hostsIn, keyAccess, keyFrom, keyIn, NO_KEY, routeTo, variablesLike } from './providers.ts';
import { copiesOf, readSettings } from './user-files.ts';

const INSTRUCTIONS = ['AGENTS.md', 'AGENTS.override.md', 'skills', 'prompts', 'rules'];
const KEPT_SETTINGS = [
  ...['model', 'model_reasoning_effort', 'model_reasoning_summary', 'model_verbosity', 'model_context_window'],
  ...['personality', 'developer_instructions', 'project_doc_max_bytes', 'project_doc_fallback_filenames'],
];
const UNROUTABLE_SETTINGS = ['query_params', 'http_headers', 'env_http_headers', 'auth', 'aws'];
const MANAGED_PLAN = /^(business|enterprise|edu|hc)/;
const CHATGPT_BACKEND = 'https://chatgpt.com/backend-api';

export const codex: Adapter = {
  package: '@openai/codex',
  decoder: codexDecoder,

  async setUp({ env, home }, model) {
    const folder = env.CODEX_HOME || join(home, '.codex');
    const file = readSettings(join(folder, 'config.toml'), parse);
    const config = { ...file, ...objectAt(file, 'profiles', textAt(file, 'profile')) };
    const id = textAt(config, 'model_provider') || 'openai';
    const provider = objectAt(config, 'model_providers', id);
    const access = directAccess(id, provider, env) ?? (await routedAccess(config, provider, env, folder));
    const ownProvider = {
      ...pick(config, ['model_provider', 'openai_base_url', 'chatgpt_base_url']),
      model_providers: pick(objectAt(config, 'model_providers'), [id]),
    };
    const kept = { ...pick(config, KEPT_SETTINGS), ...('obstacle' in access ? ownProvider : {}) };

    return {
      model: model ?? (textAt(config, 'model') || undefined),
      access,
      copies: { ...copiesOf(folder, '.codex', INSTRUCTIONS), '.agents/skills': join(home, '.agents/skills') },
      // A login shell would reset PATH, and lose `loop` and the project's toolchain.
      files: { '.codex/config.toml': stringify({ ...kept, allow_login_shell: false, analytics: { enabled: false } }) },
      command: (endpoint, privateHome) => ({
        args: [
          ...['exec', '--json', '--ephemeral', '--skip-git-repo-check', '--dangerously-bypass-approvals-and-sandbox'],
          // Both call hosts of their own, and apps would act on the user's connected accounts.
          ...['--disable', 'plugins', '--disable', 'apps'],
          ...(model ? [`--model=${model}`] : []),
          ...(endpoint ? providerFlags(endpoint) : []),
        ],
        env: { CODEX_HOME: join(privateHome, '.codex'), ...(endpoint?.key ? { OPENAI_API_KEY: endpoint.key } : {}) },
      }),
    };
  },
};

// Codex ignores OPENAI_BASE_URL. A provider of our own also keeps it from WebSockets and compressed bodies.
function providerFlags({ baseUrl, key }: Endpoint): string[] {
  const credential = key ? 'env_key="OPENAI_API_KEY"' : 'requires_openai_auth=true';
  const provider = `{name="loop",base_url=${JSON.stringify(baseUrl)},wire_api="responses",${credential}}`;
  return ['-c', 'model_provider="loop"', '-c', `model_providers.loop=${provider}`];
}

function directAccess(id: string, provider: JsonObject, env: Variables): Direct | undefined {
  const unroutable = UNROUTABLE_SETTINGS.find((setting) => setting in provider);
  if (id === 'openai' || (textAt(provider, 'base_url') && !unroutable)) return undefined;
  const needed = [provider.env_key, ...Object.values(objectAt(provider, 'env_http_headers'))].map(String);
  return {
    obstacle: `${unroutable ? `model_providers.${id}.${unroutable}` : `model_provider = "${id}"`} in its config.toml`,
    billing: `your account with ${id}`,
    env: variablesLike(id.includes('bedrock') ? variablesLike(env, /^AWS_/) : pick(env, needed), /./),
    hosts: hostsIn([provider.base_url]),
  };
}

/** As in Codex itself, a login beats an OPENAI_API_KEY that happens to be exported. */
async function routedAccess(config: JsonObject, provider: JsonObject, env: Variables, folder: string): Promise<Access> {
  const providerUrl = textAt(provider, 'base_url');
  if (providerUrl && provider.requires_openai_auth !== true) return ownProviderAccess(provider, env);

  const configuredUrl = providerUrl || textAt(config, 'openai_base_url');
  const login = chatGptLogin(folder);
  const stored = await storedLogin(login);
  const storedKey = stored.auth_mode === 'chatgpt' ? undefined : keyFrom('auth.json', textAt(stored, 'OPENAI_API_KEY'));
  const chosenKey = keyIn(env, ['CODEX_API_KEY']) ?? storedKey;
  if (!chosenKey && (await hasLogin(login))) {
    const backend = (textAt(config, 'chatgpt_base_url') || CHATGPT_BACKEND).replace(/\/$/, '');
    const route = routeTo('openai', configuredUrl || `${backend}/codex`);
    const payer = { billing: 'ChatGPT subscription (login)', subscription: true, login };
    const plan = planOf(stored);
    if (!MANAGED_PLAN.test(plan)) return { ...payer, route };
    const obstacle = `a ChatGPT ${plan} login, whose policies it must fetch from the provider’s own host`;
    return { ...payer, obstacle, env: {}, hosts: hostsIn([backend]) };
  }

  const key = chosenKey ?? keyIn(env, ['OPENAI_API_KEY']);
  if (key) return keyAccess('openai', configuredUrl || env.OPENAI_BASE_URL, key);
  throw new UsageError(
    `Codex has no API key, and no login in ${join(folder, 'auth.json')}.`,
    'Set OPENAI_API_KEY, or run `codex login` with cli_auth_credentials_store = "file", its default.',
  );
}

function ownProviderAccess(provider: JsonObject, env: Variables): Access {
  const variable = textAt(provider, 'env_key');
  const key = keyIn(env, [variable]) ?? keyFrom('config.toml', textAt(provider, 'experimental_bearer_token'));
  if (variable && !key) throw new UsageError(`Codex’s provider needs ${variable}, which is not set.`, 'Set it.');
  return keyAccess('openai', textAt(provider, 'base_url'), key ?? NO_KEY);
}

function planOf(login: JsonObject): string {
  const [, claims = ''] = textAt(login, 'tokens', 'id_token').split('.');
  const parsed = parseOrUndefined(Buffer.from(claims, 'base64url').toString());
  return textAt(parsed, 'https://api.openai.com/auth', 'chatgpt_plan_type');
}

function chatGptLogin(folder: string): Login {
  return {
    store: fileStore(join(folder, 'auth.json')),
    path: '.codex/auth.json',
    fields: ['tokens', 'last_refresh'],
    hosts: ['auth.openai.com'],
    freshness(login) {
      const whole = ['id_token', 'access_token', 'refresh_token'].every((name) => textAt(login, 'tokens', name));
      return whole ? Date.parse(textAt(login, 'last_refresh')) || 1 : 0;
    },
    account: (login) => textAt(login, 'tokens', 'account_id'),
  };
}

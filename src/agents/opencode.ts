import { join } from 'node:path';
import { UsageError } from '../core/errors.ts';
import type { Provider } from '../core/ports/meter.ts';
import type { Access, Adapter, Endpoint, User } from './adapter.ts';
import { opencodeDecoder } from './decoders/opencode.ts';
import { type JsonObject, numberAt, objectAt, omit, pick, textAt } from './json.ts';
import { fileStore, type Login } from './login.ts';
import { AUTH_FILE, type Installation, optionsOf, readInstallation } from './opencode-settings.ts';
import { hostsIn, keyAccess, keyFrom, keyIn, NO_KEY, PROVIDERS, variablesLike } from './providers.ts';
import { copiesOf } from './user-files.ts';

const INSTRUCTIONS = ['AGENTS.md', 'agent', 'agents', 'command', 'commands', 'skill', 'skills'];

/** opencode's SDKs want the API's version in the base URL. */
const BUILT_IN: Record<Provider, { version: string; keys: string[]; model: string }> = {
  anthropic: { version: '/v1', keys: ['ANTHROPIC_API_KEY'], model: 'claude-sonnet-4-6' },
  openai: { version: '', keys: ['OPENAI_API_KEY'], model: 'gpt-5.4' },
  google: { version: '/v1beta', keys: PROVIDERS.google.keys, model: 'gemini-3.1-pro-preview' },
};

const PROVIDER_BY_SDK = new Map<string, Provider>([
  ['@ai-sdk/anthropic', 'anthropic'],
  ['@ai-sdk/openai', 'openai'],
  ['@ai-sdk/openai-compatible', 'openai'],
  ['@ai-sdk/google', 'google'],
]);

export const opencode: Adapter = {
  package: 'opencode-ai',
  decoder: opencodeDecoder,

  async setUp(user, chosenModel) {
    const installation = readInstallation(user);
    const { folder, config } = installation;
    const model = chosenModel ?? (textAt(config, 'model') || defaultModel(installation));
    const [id = '', ...name] = model.split('/');
    if (name.length === 0) {
      throw new UsageError(`opencode needs a provider before the model "${model}".`, 'Write it as provider/model.');
    }
    const access = accessTo(id, installation);
    const own = objectAt(config, 'provider', id);

    function settings(endpoint: Endpoint | undefined): JsonObject {
      if (!endpoint || !('route' in access)) return { ...own, options: optionsOf(id, installation) };
      const baseURL = endpoint.baseUrl + BUILT_IN[access.route.provider].version;
      const models = Object.entries(objectAt(own, 'models')).map(([key, each]) => [
        key,
        omit(objectAt(each), ['headers']),
      ]);
      return { ...pick(own, ['npm']), models: Object.fromEntries(models), options: { baseURL, apiKey: endpoint.key } };
    }

    return {
      model,
      access,
      copies: {
        ...copiesOf(folder, '.config/opencode', INSTRUCTIONS),
        ...copiesOf(join(user.home, '.claude'), '.claude', ['CLAUDE.md', 'skills']),
        '.agents/skills': join(user.home, '.agents/skills'),
      },
      files: { '.config/opencode/opencode.json': JSON.stringify(pick(config, ['permission', 'compaction'])) },
      command: (endpoint, home) => ({
        // A plugin could change the provider, and a title costs a model call.
        args: ['run', '--format', 'json', '--auto', '--pure', '--title', 'loop', `--model=${model}`],
        env: {
          OPENCODE_CONFIG_CONTENT: JSON.stringify({
            provider: { [id]: settings(endpoint) },
            enabled_providers: [id],
            disabled_providers: [],
            share: 'disabled',
            snapshot: false,
          }),
          OPENCODE_CONFIG: '',
          OPENCODE_CONFIG_DIR: join(home, '.config/opencode'),
          OPENCODE_DISABLE_AUTOUPDATE: '1',
          OPENCODE_DISABLE_MODELS_FETCH: '1',
          OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
          XDG_CONFIG_HOME: join(home, '.config'),
          XDG_DATA_HOME: join(home, '.local/share'),
        },
      }),
    };
  },
};

function defaultModel({ env, config, auth }: Installation): string {
  for (const [id, { keys, model }] of Object.entries(BUILT_IN)) {
    if (id in auth || keyIn(env, keys) || textAt(config, 'provider', id, 'options', 'apiKey')) return `${id}/${model}`;
  }
  throw new UsageError(
    'opencode has no model set, and no key for Anthropic, OpenAI or Google.',
    'Run `opencode auth login`, or set ANTHROPIC_API_KEY, or choose a model with --model provider/model.',
  );
}

function accessTo(id: string, installation: Installation): Access {
  const { env, config, auth } = installation;
  const options = optionsOf(id, installation);
  const builtIn = Object.hasOwn(BUILT_IN, id) ? (id as Provider) : undefined;
  const sdk = textAt(config, 'provider', id, 'npm') || '@ai-sdk/openai-compatible';
  const ownUrl = textAt(options, 'baseURL');
  const provider = builtIn ?? (ownUrl ? PROVIDER_BY_SDK.get(sdk) : undefined);
  if (textAt(auth, id, 'type') === 'oauth') return directAccess(id, `its login to ${id}`, installation);
  if (!provider) {
    return directAccess(id, `a provider with no provider.${id}.options.baseURL for a known API`, installation);
  }
  if (options.headers) return directAccess(id, `provider.${id}.options.headers`, installation);

  const { version, keys } = BUILT_IN[provider];
  const key =
    keyFrom('opencode.json', textAt(options, 'apiKey')) ??
    keyFrom('auth.json', textAt(auth, id, 'key')) ??
    (builtIn ? keyIn(env, keys) : (keyIn(env, Object.keys(variablesOf(id, env))) ?? NO_KEY));
  if (!key) throw new UsageError(`opencode has no key for ${id}.`, `Set ${keys[0]}, or run \`opencode auth login\`.`);
  const baseUrl = ownUrl || env[PROVIDERS[provider].baseUrl];
  return keyAccess(provider, baseUrl?.replace(new RegExp(`${version}/?$`), ''), key);
}

function variablesOf(id: string, env: User['env']): Record<string, string> {
  return variablesLike(env, new RegExp(`^${id.toUpperCase().replace(/\W/g, '_')}_API_KEY$`));
}

function directAccess(id: string, obstacle: string, installation: Installation): Access {
  const { env, auth, authFile } = installation;
  const subscription = textAt(auth, id, 'type') === 'oauth';
  const login: Login = {
    store: fileStore(authFile),
    path: AUTH_FILE,
    fields: [id],
    hosts: [],
    freshness: (stored) =>
      textAt(stored, id, 'access') && textAt(stored, id, 'refresh') ? numberAt(stored, id, 'expires') : 0,
    account: (stored) => textAt(stored, id, 'accountId'),
  };
  return {
    obstacle,
    billing: subscription ? `${id} subscription (login)` : `your account with ${id}`,
    subscription,
    login: id in auth ? login : undefined,
    env: variablesOf(id, env),
    hosts:
      id === 'openai' && subscription
        ? ['chatgpt.com', 'auth.openai.com']
        : hostsIn([optionsOf(id, installation).baseURL]),
  };
}

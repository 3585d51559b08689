import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import ini from 'ini';
import * as toml from 'smol-toml';
import { which } from '../system/which.ts';
import type { Environment, User } from './options.ts';
import { realPath } from './paths.ts';

/** The user's registry, certificate and version settings, less their credentials. */
export interface ToolSettings {
  variables: Environment;
  /** By path in the private home. */
  files: Record<string, string>;
  registries: string[];
  certificates: string[];
}

type Table = Record<string, unknown>;

const REGISTRY_VARIABLE =
  /^((npm_config|yarn|bun_config)_registry|yarn_npm_registry_server|corepack_npm_registry|(pip|uv)_(extra_)?index_url|pip_find_links|uv_(default_)?index|cargo_registries_\w+_index|goproxy)$/i;
const CERTIFICATE_VARIABLE = /(^SSL_CERT_DIR|SSL_CERT_FILE|_CA_BUNDLE|_CA_CERTS|_CAINFO|_CAFILE|^PIP_CERT)$/i;
const CERTIFICATE_KEYS = ['cafile', 'cert', 'cainfo'];
const URL_PATTERN = /https?:\/\/[^\s"',|]+/g;

export function readToolSettings(user: User): ToolSettings {
  const tables = settingsTables(user);
  const files: Record<string, string> = {};
  for (const [path, table] of Object.entries(tables)) {
    const text = path.endsWith('.toml') ? toml.stringify(table) : iniText(table);
    if (text.trim()) files[path] = withoutPasswords(text);
  }
  const registries = pick(user.env, REGISTRY_VARIABLE);
  const certificates = pick(user.env, CERTIFICATE_VARIABLE);
  const go = pick(readIni(join(configHome(user), 'go/env')), /^GO(PROXY|SUMDB|NOSUMDB|PRIVATE|FLAGS|TOOLCHAIN)$/);
  const variables = Object.entries({ ...go, ...registries, ...certificates }).map(
    ([name, value]) => [name, withoutPasswords(String(value))] as const,
  );
  const texts = [...Object.values(files), ...variables.map(([, value]) => value), ...projectRegistries(user.checkout)];
  return {
    variables: Object.fromEntries(variables),
    files,
    registries: texts.flatMap((text) => text.match(URL_PATTERN) ?? []),
    certificates: [...Object.values(certificates), ...certificatesIn(tables)].flatMap((list) => `${list}`.split(':')),
  };
}

// Each is an allow-list of keys, so a credential under a key that is not known here stays out.
function settingsTables(user: User): Record<string, Table> {
  const { env, home, checkout } = user;
  const config = configHome(user);
  const nodePrefix = dirname(dirname(realPath(which('node', env.PATH) ?? process.execPath)));
  const npm = [
    env.npm_config_globalconfig ?? env.NPM_CONFIG_GLOBALCONFIG ?? npmGlobalConfig(nodePrefix),
    env.npm_config_userconfig ?? env.NPM_CONFIG_USERCONFIG ?? join(home, '.npmrc'),
    join(checkout, '.npmrc'),
  ].map(readIni);
  const pip = ['/etc/xdg/pip', '/etc', join(home, '.pip'), join(config, 'pip')]
    .map((folder) => join(folder, 'pip.conf'))
    .concat(env.PIP_CONFIG_FILE ?? [])
    .map(readIni)
    .flatMap((file) => [file.global, file.install]);
  const uv = ['/etc/uv/uv.toml', env.UV_CONFIG_FILE ?? join(config, 'uv/uv.toml')].map(readToml);
  const cargo = readToml(join(env.CARGO_HOME ?? join(home, '.cargo'), 'config.toml'));
  return {
    '.npmrc': pick(merge(npm), /^((@.+:)?registry|cafile|strict-ssl)$/),
    '.config/pip/pip.conf': { global: pick(merge(pip), /^((extra[-_])?index[-_]url|trusted[-_]host|cert)$/) },
    '.config/uv/uv.toml': pick(merge(uv), /^(index|(extra-)?index-url|native-tls)$/),
    '.cargo/config.toml': withoutEmpty({
      source: pickInEach(cargo.source, /^(registry|replace-with)$/),
      registries: pickInEach(cargo.registries, /^(index|protocol)$/),
      http: pick(cargo.http, /^cainfo$/),
    }),
    '.config/mise/config.toml': pick(readToml(join(config, 'mise/config.toml')), /^tools$/),
  };
}

function projectRegistries(checkout: string): string[] {
  const { uv, poetry } = asTable(readToml(join(checkout, 'pyproject.toml')).tool);
  const cargo = readToml(join(checkout, '.cargo/config.toml'));
  const indexes = [uv, readToml(join(checkout, 'uv.toml'))].map((table) => pick(table, /^(index|(extra-)?index-url)$/));
  return [JSON.stringify([indexes, asTable(poetry).source, cargo.registries, pickInEach(cargo.source, /^registry$/)])];
}

function npmGlobalConfig(nodePrefix: string): string {
  return nodePrefix === '/usr' && readText('/etc/npmrc') ? '/etc/npmrc' : join(nodePrefix, 'etc/npmrc');
}

function certificatesIn(table: Table): unknown[] {
  return Object.entries(table).flatMap(([key, value]) =>
    CERTIFICATE_KEYS.includes(key) ? [value] : certificatesIn(asTable(value)),
  );
}

const configHome = ({ env, home }: User) => env.XDG_CONFIG_HOME || join(home, '.config');
const withoutPasswords = (text: string) => text.replace(/(?<=:\/\/)[^\s/]*@/g, '');
const asTable = (value: unknown): Table => (typeof value === 'object' && value ? (value as Table) : {});
const merge = (tables: unknown[]): Table => Object.assign({}, ...tables.map(asTable));
const iniText = (table: Table) => ini.stringify(table);
const readIni = (path: string): Table => ini.parse(readText(path));

function pick(table: unknown, keys: RegExp): Table {
  return Object.fromEntries(Object.entries(asTable(table)).filter(([key]) => keys.test(key)));
}

function pickInEach(tables: unknown, keys: RegExp): Table {
  return Object.fromEntries(Object.entries(asTable(tables)).map(([name, table]) => [name, pick(table, keys)]));
}

function withoutEmpty(tables: Record<string, Table>): Table {
  return Object.fromEntries(Object.entries(tables).filter(([, table]) => Object.keys(table).length > 0));
}

// A file that cannot be read is its own tool's to complain about.
function readToml(path: string): Table {
  try {
    return toml.parse(readText(path));
  } catch {
    return {};
  }
}

function readText(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return '';
  }
}

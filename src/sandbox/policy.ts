import { execFile } from 'node:child_process';
import { UsageError } from '../core/errors.ts';
import { which } from '../system/which.ts';
import { type Address, isProviderApi, loopbackPorts, matches, parseAddresses, parseSetting } from './hosts.ts';
import type { SandboxOptions, User } from './options.ts';

/** Where a sandboxed process may connect. `own` are the hosts of its launch. */
export interface Policy {
  loopbackPorts(own: string[]): number[];
  /** The rule that allows it, if any. */
  ruleFor(target: Address, own: string[]): Promise<Address | undefined>;
}

/** For tools that have no command that prints their default. */
const DEFAULT_REGISTRIES = [
  { tools: ['python3', 'pip', 'uv'], hosts: ['pypi.org', 'files.pythonhosted.org'] },
  { tools: ['cargo'], hosts: ['index.crates.io', 'static.crates.io'] },
  { tools: ['go'], hosts: ['sum.golang.org'] },
  { tools: ['yarn'], hosts: ['registry.yarnpkg.com', 'repo.yarnpkg.com'] },
  { tools: ['gem'], hosts: ['rubygems.org', 'index.rubygems.org'] },
];
const REGISTRY_QUESTIONS = [
  ['npm', 'config', 'get', 'registry'],
  ['go', 'env', 'GOPROXY'],
];
const QUESTION_TIMEOUT_MS = 15_000;

export function createPolicy(options: SandboxOptions, registries: string[]): Policy {
  const forbidden = parseAddresses(options.forbiddenHosts);
  const isForbidden = (target: Address) => forbidden.some((rule) => matches(rule, target));
  const listed = [
    ...options.settings.hosts.map(parseSetting),
    ...options.settings.ports.map((port) => ({ host: 'localhost', port })),
  ];
  const unmetered = listed.find((address) => isForbidden(address) || isProviderApi(address.host));
  if (unmetered) throw roundTheMeter(unmetered);

  const known = [
    ...listed,
    ...options.ports.map((port) => ({ host: 'localhost', port })),
    ...parseAddresses(registries),
  ];
  let asked: Promise<Address[]> | undefined;
  return {
    loopbackPorts(own) {
      const addresses = [...known, ...parseAddresses(own)].filter((address) => !isForbidden(address));
      return [...new Set(loopbackPorts(addresses))];
    },
    async ruleFor(target, own) {
      const find = (rules: Address[]) => rules.find((rule) => matches(rule, target));
      if (isForbidden(target)) return undefined;
      if (isProviderApi(target.host)) return find(parseAddresses(own));
      const rule = find([...parseAddresses(own), ...known]);
      if (rule) return rule;
      // Asking takes a good part of a second, so it waits until a host is in doubt.
      asked ??= askForRegistries(options);
      return find(await asked);
    },
  };
}

async function askForRegistries(user: User): Promise<Address[]> {
  const answers = await Promise.all(REGISTRY_QUESTIONS.map((question) => ask(question, user)));
  const defaults = DEFAULT_REGISTRIES.filter(({ tools }) => tools.some((tool) => which(tool, user.env.PATH)));
  const urls = answers.flatMap((answer) => answer.match(/https?:\/\/[^\s,|]+/g) ?? []);
  return parseAddresses([...urls, ...defaults.flatMap(({ hosts }) => hosts)]);
}

function ask([tool = '', ...args]: string[], { env, home }: User): Promise<string> {
  const program = which(tool, env.PATH);
  if (!program) return Promise.resolve('');
  const quiet = { npm_config_update_notifier: 'false', npm_config_logs_max: '0', GOTOOLCHAIN: 'local' };
  const options = { cwd: '/', env: { ...env, ...quiet, HOME: home }, timeout: QUESTION_TIMEOUT_MS };
  return new Promise((resolve) => execFile(program, args, options, (error, stdout) => resolve(error ? '' : stdout)));
}

function roundTheMeter({ host, port }: Address): UsageError {
  return new UsageError(
    `The sandbox settings list ${port ? `${host}:${port}` : host}, where the agent could reach a model without the meter.`,
    'Take it out of sandbox.hosts or sandbox.ports in loop.config.yaml. Model calls reach it through the meter.',
  );
}

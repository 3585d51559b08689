import { UsageError } from '../core/errors.ts';
import type { Agent, Decoder } from '../core/ports/agent.ts';
import type { MeterAccess } from '../core/ports/meter.ts';
import { AGENT_NAMES, type AgentChoice, type AgentName, CONFIG_FILE, type Settings } from '../core/settings.ts';
import { which } from '../system/which.ts';
import type { Access, Adapter, Endpoint, User, Variables } from './adapter.ts';
import { commandAgent } from './command.ts';
import { lineDecoder } from './decoders/lines.ts';
import { furnish } from './furnish.ts';
import { saveRenewedLogin } from './login.ts';
import { locateProgram } from './program.ts';
import { hostOf } from './providers.ts';

export { SECRET_VARIABLES } from './providers.ts';

export interface FindOptions extends User {
  meter: Settings['meter'];
  checkout: string;
}

const ADAPTERS: Record<AgentName, () => Promise<Adapter>> = {
  claude: async () => (await import('./claude.ts')).claude,
  codex: async () => (await import('./codex.ts')).codex,
  gemini: async () => (await import('./gemini.ts')).gemini,
  opencode: async () => (await import('./opencode.ts')).opencode,
};

/** Finds the agent's program, model and credentials, or says what is missing. */
export async function findAgent(choice: AgentChoice, options: FindOptions): Promise<Agent> {
  const { env, meter, checkout } = options;
  if (typeof choice.agent === 'object') return commandAgent(choice.agent.command, choice.model, env, meter);

  const name = choice.agent ?? installedAgent(env) ?? refuseNoAgent();
  const adapter = await ADAPTERS[name]();
  const onPath = which(name, env.PATH ?? '');
  if (!onPath) throw new UsageError(`${name} is not on PATH.`, `Install it with: npm install -g ${adapter.package}`);

  const [program, setup] = await Promise.all([locateProgram(onPath, options), adapter.setUp(options, choice.model)]);
  const { access } = setup;
  if ('obstacle' in access && meter === 'proxy') {
    throw new UsageError(
      `The meter cannot stand between ${name} and its provider, because of ${access.obstacle}.`,
      `Change that, or put \`meter: reported\` in ${CONFIG_FILE}: the budget then rests on the agent’s own figures.`,
    );
  }

  return {
    name,
    model: setup.model,
    billing: access.billing,
    subscription: access.subscription ?? false,
    routes: 'route' in access ? [access.route] : [],
    program: program.argv,
    // The workspace stands in the checkout's place, with its own copy of an agent that is installed there.
    reads: program.reads.filter((path) => !`${path}/`.startsWith(`${checkout}/`)),
    hosts: [...(access.login?.hosts ?? []), ...(meter === 'reported' ? providerHosts(access) : [])],
    furnish: (home) => furnish(setup, home),
    saveLogin: async (home) => access.login && saveRenewedLogin(access.login, home),
    command(context) {
      if (meter === 'proxy' && !context.meter) throw new Error(`${name} was about to start without the meter.`);
      const { args, env: own } = setup.command(endpointFor(access, context.meter), context.home);
      return { argv: [...program.argv, ...args], env: { ...('env' in access ? access.env : {}), ...own } };
    },
    decoder: () => lineDecoder(adapter.decoder()),
  };
}

export async function packageOf(name: AgentName): Promise<string> {
  return (await ADAPTERS[name]()).package;
}

export function installedAgent(env: Variables): AgentName | undefined {
  return AGENT_NAMES.find((name) => which(name, env.PATH ?? ''));
}

/** For a transcript that was kept; the agent need not be installed. */
export async function decoderOf(name: AgentName): Promise<Decoder> {
  return lineDecoder((await ADAPTERS[name]()).decoder());
}

/** For an agent that died with loopctl. It need not be installed any more, and the user may have logged out. */
export async function saveLoginLeftIn(home: string, name: AgentName, model: string | undefined, user: User) {
  const setup = await (await ADAPTERS[name]()).setUp(user, model).catch((error) => {
    if (!(error instanceof UsageError)) throw error;
  });
  if (setup?.access.login) await saveRenewedLogin(setup.access.login, home);
}

function refuseNoAgent(): never {
  throw new UsageError(
    `No agent was found on PATH: loopctl looked for ${AGENT_NAMES.join(', ')}.`,
    'Install one (npm install -g @anthropic-ai/claude-code), or name any other program with --agent-command.',
  );
}

function providerHosts(access: Access): string[] {
  return 'route' in access ? [hostOf(access.route.upstream)] : access.hosts;
}

function endpointFor(access: Access, meter: MeterAccess | undefined): Endpoint | undefined {
  if (!('route' in access)) return undefined;
  const { provider, upstream, key } = access.route;
  if (!meter) return { baseUrl: upstream, key: key?.value, metered: false };
  const baseUrl = meter.baseUrls[provider];
  if (!baseUrl) throw new Error(`The meter has no route for ${provider}.`);
  return { baseUrl, key: key && meter.standInKey, metered: true };
}

import { UsageError } from '../../core/errors.ts';
import { LineSplitter } from '../../core/lines.ts';
import type { Agent, AgentEvent } from '../../core/ports/agent.ts';
import type { MeterEvent } from '../../core/ports/meter.ts';
import type { Launch } from '../../core/ports/sandbox.ts';
import { CONFIG_FILE, type Settings } from '../../core/settings.ts';
import { count, dollars, lastBytes, oneLine } from '../../core/text.ts';
import type { Bench } from './bench.ts';
import { TRIAL_USD } from './meter.ts';

const PROMPT = 'This is a test of the connection. Use no tools, and reply with the one word OK.';
const TIMEOUT_MS = 90_000;
const TAIL_BYTES = 400;

export async function tryAgent(agent: Agent, bench: Bench): Promise<string> {
  if (!agent.program) return 'your own command, which is not started here';
  const { code, stdout, stderr } = await launch(bench, { argv: [...agent.program, '--version'], env: {} });
  if (code === 0) return `${agent.name} ${oneLine(stdout, 60)}`;
  throw new UsageError(
    `\`${agent.name} --version\` failed with exit code ${code}: ${oneLine(stderr || stdout, TAIL_BYTES)}`,
    `If it works in your shell, list the folders that it needs under sandbox.read in ${CONFIG_FILE}. If not, reinstall it.`,
  );
}

/** Asks the real model for one word, as an iteration would. */
export async function tryLogin(agent: Agent, bench: Bench, settings: Settings): Promise<string> {
  const decoder = agent.decoder?.();
  if (!decoder) return `${agent.billing}; not tried for a command agent`;
  const events: (AgentEvent | MeterEvent)[] = [];
  const stop = new AbortController();
  const onEvent = (event: AgentEvent | MeterEvent) => {
    events.push(event);
    if (['access-denied', 'usage-limit', 'refused', 'finished'].includes(event.type)) stop.abort();
  };
  const session = bench.meter.open({ iteration: 1, routes: agent.routes, onEvent });
  const meter = settings.meter === 'proxy' ? session : undefined;
  const lines = new LineSplitter((line) => decoder.line(line).forEach(onEvent));
  const { home } = bench.place;

  await agent.furnish(home);
  const command = agent.command({ meter, home, treePath: bench.enclosure.treePath });
  const onStdout = (chunk: Buffer) => lines.push(chunk);
  const exit = await launch(bench, { ...command, stdin: PROMPT, hosts: agent.hosts, onStdout }, stop);
  lines.flush();
  await agent.saveLogin(home);
  const { usd, tokens } = await session.close();

  const fault = faultIn(events, agent);
  if (fault) throw fault;
  if (!events.some(({ type }) => type === 'message')) throw noAnswer(agent, exit);
  if (!meter) return `${agent.billing}: the model answered; the meter is not used (meter: reported)`;
  return `${agent.billing}: the model answered, and the meter counted ${count(tokens, 'token')}, ${dollars(usd ?? 0)}`;
}

function faultIn(events: (AgentEvent | MeterEvent)[], { name, billing }: Agent): UsageError | undefined {
  for (const event of events) {
    const words = 'message' in event ? oneLine(event.message, TAIL_BYTES) : '';
    if (event.type === 'access-denied' || (event.type === 'error' && event.fatal)) {
      const fix = billing.startsWith('API key')
        ? 'Replace that key, or add credit'
        : `Start \`${name}\` and log in again`;
      return new UsageError(`${billing} was refused: ${words}`, `${fix}.`);
    }
    if (event.type === 'usage-limit') {
      return new UsageError(`${billing} is at its usage limit: ${words}`, 'Wait for the reset, or set `fallback`.');
    }
    if (event.type === 'refused') {
      const fix = `Check the model's entry under \`prices\` in ${CONFIG_FILE}, or try another with --model.`;
      return new UsageError(`One question could cost more than this test's ${dollars(TRIAL_USD)}.`, fix);
    }
    if (event.type === 'error') {
      return new UsageError(
        `${name} failed: ${words}`,
        `Check the model's name, and that \`${name}\` works by itself.`,
      );
    }
  }
  return undefined;
}

function noAnswer({ name }: Agent, { code, stderr, refusedHosts }: Awaited<ReturnType<typeof launch>>): UsageError {
  const fix =
    refusedHosts.length > 0
      ? `If it needs the hosts that it was refused, add to ${CONFIG_FILE}: sandbox: {hosts: ${JSON.stringify(refusedHosts)}}`
      : `Check your connection, and that \`${name}\` works by itself.`;
  return new UsageError(
    `${name} gave no answer, and ended with exit code ${code}. ${oneLine(stderr, TAIL_BYTES)}`,
    fix,
  );
}

type Trial = Pick<Launch, 'argv' | 'env'> & Partial<Launch>;

async function launch({ enclosure }: Bench, trial: Trial, stop = new AbortController()) {
  const output = { stdout: '', stderr: '' };
  const keepTail = (stream: keyof typeof output) => (chunk: Buffer) => {
    output[stream] = lastBytes(output[stream] + chunk, TAIL_BYTES);
  };
  const abort = () => stop.abort();
  const timer = setTimeout(abort, TIMEOUT_MS);
  // Dying at once could lose a login that was just renewed.
  process.once('SIGINT', abort);
  try {
    const listeners = { onStdout: keepTail('stdout'), onStderr: keepTail('stderr') };
    const exit = await enclosure.run({ ...listeners, ...trial, signal: stop.signal });
    return { ...exit, ...output };
  } finally {
    clearTimeout(timer);
    process.off('SIGINT', abort);
  }
}

import { type core, optional, type output, partial, record, strictObject, string, union } from 'zod/mini';
import { AGENT_NAMES } from '../core/settings.ts';
import { command, count, dollars, duration, listOf, matching, oneOf, port, price, text } from './values.ts';

/** Refuses other keys, and carries its own in the issue, so that the nearest can be suggested. */
function keys<Shape extends core.$ZodLooseShape>(shape: Shape) {
  const names = Object.keys(shape).join(', ');
  return strictObject(shape, {
    error: (issue) => (issue.code === 'unrecognized_keys' ? names : `keys below it: ${names}`),
  });
}

function optionalKeys<Shape extends core.$ZodLooseShape>(shape: Shape) {
  return partial(keys(shape));
}

export const agentFlag = oneOf(AGENT_NAMES, `one of ${AGENT_NAMES.join(', ')}, or use --agent-command`);
const agent = union([oneOf(AGENT_NAMES), keys({ command })], `one of ${AGENT_NAMES.join(', ')}, or {command: CMD}`);
const url = matching('an http or https URL', (input) => /^https?:\/\//.test(input) && URL.canParse(input));
const host = matching('a host name without scheme or path, such as example.com', (input) => !/[\s/]/.test(input));
const variable = matching('the name of a variable, such as DATABASE_URL', (input) => /^[A-Za-z_]\w*$/.test(input));

const taskKeys = {
  model: text,
  checks: listOf(command),
  until: command,
  protect: listOf(text),
  may_change: listOf(text),
  limits: optionalKeys({
    iterations: count,
    usd: dollars,
    tokens: count,
    time: duration,
    iteration_time: duration,
    iteration_usd: dollars,
    idle: duration,
    wait: duration,
    stall: count,
    repeats: count,
    context_tokens: count,
    daily_iterations: count,
    daily_usd: dollars,
    monthly_usd: dollars,
  }),
};

export const configSchema = optionalKeys({
  agent,
  ...taskKeys,
  fallback: listOf(optionalKeys({ agent, model: text })),
  prices: record(
    string(),
    keys({ input: price, output: price, cache_read: optional(price), cache_write: optional(price) }),
    'model names, each with its prices',
  ),
  meter: oneOf(['proxy', 'reported']),
  workspace: optionalKeys({ copy: listOf(text), setup: command }),
  sandbox: optionalKeys({ read: listOf(text), hosts: listOf(host), ports: listOf(port), env: listOf(variable) }),
  prompt: text,
  notify: optionalKeys({ command, url }),
});

/** The `loop:` key of a task's front matter. */
export const frontMatterSchema = optionalKeys({
  agent: oneOf(AGENT_NAMES, `one of ${AGENT_NAMES.join(', ')}; a command belongs in loop.config.yaml`),
  ...taskKeys,
});

/** What one source of settings says. */
export type Layer = output<typeof configSchema>;

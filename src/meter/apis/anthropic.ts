import { countOf, isCount, isObject, type JsonObject, objectOf, textOf } from '../json.ts';
import type { Usage } from '../tariff.ts';
import { type Api, capIn } from './api.ts';

const LEAST_THINKING_BUDGET = 1024;

export const anthropic: Api = {
  callPath: /^\/v1\/messages$/,
  countPath: /^\/v1\/messages\/count_tokens$/,
  refusalStatus: 402,

  describe(body) {
    const thinking = objectOf(body.thinking);
    const budget = capIn(thinking, 'budget_tokens');
    return {
      model: body.model,
      streamed: body.stream === true,
      tier: textOf(body.speed),
      cap: capIn(body, 'max_tokens'),
      longestOutput: 128_000,
      // A fixed thinking budget must stay below the cap.
      lowestCap: budget ? LEAST_THINKING_BUDGET + 1 : undefined,
      withCap: (tokens) => ({
        ...body,
        max_tokens: tokens,
        ...(budget && { thinking: { ...thinking, budget_tokens: Math.min(budget, tokens - 1) } }),
      }),
    };
  },

  observe(message, reply) {
    const delta = objectOf(message.delta);
    reply.streamedCharacters += textOf(delta.text ?? delta.thinking ?? delta.partial_json).length;
    reply.error ??= message.error;
    const usage = message.usage ?? objectOf(message.message).usage;
    if (!isObject(usage)) return;
    reply.usage = overwrite(reply.usage ?? { input: 0, output: 0 }, usage);
    reply.tier = textOf(usage.speed) || reply.tier;
    reply.finished = message.type !== 'message_start' && isCount(usage.output_tokens);
  },
};

/** Counts are cumulative, and a later event may leave out those that did not change. */
function overwrite(earlier: Usage, usage: JsonObject): Usage {
  const latest = (count: unknown, before = 0) => countOf(count) || before;
  const earlierUncached = earlier.input - (earlier.cacheRead ?? 0) - (earlier.cacheWrite ?? 0);
  const cacheRead = latest(usage.cache_read_input_tokens, earlier.cacheRead);
  const cacheWrite = latest(usage.cache_creation_input_tokens, earlier.cacheWrite);
  return {
    input: latest(usage.input_tokens, earlierUncached) + cacheRead + cacheWrite,
    output: latest(usage.output_tokens, earlier.output),
    cacheRead,
    cacheWrite,
    cacheWriteHour: latest(objectOf(usage.cache_creation).ephemeral_1h_input_tokens, earlier.cacheWriteHour),
    webSearches: latest(objectOf(usage.server_tool_use).web_search_requests, earlier.webSearches),
  };
}

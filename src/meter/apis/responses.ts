import { countOf, isCount, isObject, objectOf, textOf } from '../json.ts';
import { type Api, capIn, forbid } from './api.ts';

export const responses: Api = {
  callPath: /^\/responses(\/compact)?$/,
  countPath: /^\/responses\/input_tokens$/,
  // Codex retries a 402.
  refusalStatus: 400,

  describe(body, { path, upstream }) {
    forbid(body.background, 'a background response');
    const compacts = path.endsWith('/compact');
    // The backend of ChatGPT subscriptions rejects an output cap.
    const takesCap = !compacts && !upstream.includes('/backend-api/');
    return {
      model: body.model,
      streamed: body.stream === true,
      tier: textOf(body.service_tier),
      cap: takesCap ? capIn(body, 'max_output_tokens') : undefined,
      longestOutput: compacts ? 32_000 : 128_000,
      withCap: takesCap ? (tokens) => ({ ...body, max_output_tokens: tokens }) : undefined,
      continues: Boolean(body.previous_response_id || body.conversation || body.prompt),
    };
  },

  observe(message, reply) {
    reply.streamedCharacters += textOf(message.delta).length;
    const { usage, error, service_tier } = isObject(message.response) ? message.response : message;
    reply.error ??= error ?? (message.type === 'error' ? message : undefined);
    reply.tier = textOf(service_tier) || reply.tier;
    if (!isObject(usage) || !isCount(usage.output_tokens)) return;
    const details = objectOf(usage.input_tokens_details);
    reply.usage = {
      input: countOf(usage.input_tokens),
      output: usage.output_tokens,
      cacheRead: countOf(details.cached_tokens),
      cacheWrite: countOf(details.cache_write_tokens),
    };
    reply.finished = message.type !== 'response.created' && message.type !== 'response.in_progress';
  },
};

import { countOf, isCount, isObject, type JsonObject, objectOf, objectsOf, textOf } from '../json.ts';
import { type Api, asksForMoreThanText, capIn, forbid } from './api.ts';

const CAP_NAMES = ['max_completion_tokens', 'max_tokens'];

export const chat: Api = {
  callPath: /^\/chat\/completions$/,
  refusalStatus: 402,

  describe(body) {
    forbid((body.n ?? 1) !== 1, 'several choices');
    forbid(asksForMoreThanText(body.modalities), 'output other than text');
    const caps = CAP_NAMES.flatMap((name) => capIn(body, name) ?? []);
    const namesUsed = CAP_NAMES.filter((name) => isCount(body[name]));
    const capNames = namesUsed.length > 0 ? namesUsed : ['max_completion_tokens'];
    const streamed = body.stream === true;
    const options = objectOf(body.stream_options);
    const usageOnRequest = { fields: { stream_options: { ...options, include_usage: true } }, isAnswer: isUsageChunk };
    return {
      model: body.model,
      streamed,
      tier: textOf(body.service_tier),
      cap: caps.length > 0 ? Math.max(...caps) : undefined,
      longestOutput: 128_000,
      withCap: (tokens) => ({ ...body, ...Object.fromEntries(capNames.map((name) => [name, tokens])) }),
      usageOnRequest: streamed && options.include_usage !== true ? usageOnRequest : undefined,
    };
  },

  observe(message, reply) {
    const choices = objectsOf(message.choices);
    for (const { delta } of choices) reply.streamedCharacters += charactersIn(objectOf(delta));
    reply.error ??= message.error;
    reply.tier = textOf(message.service_tier) || reply.tier;
    const { usage } = message;
    if (!isObject(usage) || !isCount(usage.completion_tokens)) return;
    const details = objectOf(usage.prompt_tokens_details);
    const input = countOf(usage.prompt_tokens);
    reply.usage = {
      input,
      // Some compatible servers count reasoning in the total alone.
      output: Math.max(usage.completion_tokens, countOf(usage.total_tokens) - input),
      cacheRead: countOf(details.cached_tokens),
      cacheWrite: countOf(details.cache_write_tokens),
    };
    reply.finished = choices.every(({ delta, finish_reason }) => finish_reason || charactersIn(objectOf(delta)) === 0);
  },
};

function isUsageChunk(message: JsonObject): boolean {
  return isObject(message.usage) && objectsOf(message.choices).length === 0;
}

function charactersIn(delta: JsonObject): number {
  const toolArguments = objectsOf(delta.tool_calls).map((call) => objectOf(call.function).arguments);
  return [delta.content, delta.reasoning_content ?? delta.reasoning, ...toolArguments].map(textOf).join('').length;
}

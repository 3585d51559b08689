import { countOf, isObject, type JsonObject, objectOf, objectsOf, textOf } from '../json.ts';
import { type Api, asksForMoreThanText, capIn, forbid } from './api.ts';

const CALL_PATH = /^\/v1(?:beta|alpha)?\/models\/(\w[\w.-]*):(generateContent|streamGenerateContent)$/;

export const gemini: Api = {
  callPath: CALL_PATH,
  countPath: /^\/v1(?:beta|alpha)?\/models\/\w[\w.-]*:countTokens$/,
  refusalStatus: 402,

  describe(original, { path }) {
    const [, model, method] = CALL_PATH.exec(path) ?? [];
    const body = inCamelCase(original);
    const config = inCamelCase(objectOf(body.generationConfig));
    forbid((config.candidateCount ?? 1) !== 1, 'several candidates');
    forbid(asksForMoreThanText(config.responseModalities), 'output other than text');
    return {
      model,
      streamed: method === 'streamGenerateContent',
      tier: textOf(body.serviceTier).toLowerCase(),
      cap: capIn(config, 'maxOutputTokens') || undefined,
      longestOutput: 65_536,
      withCap: (tokens) => ({ ...body, generationConfig: { ...config, maxOutputTokens: tokens } }),
      continues: Boolean(body.cachedContent),
    };
  },

  observe(message, reply) {
    const candidates = objectsOf(message.candidates);
    for (const part of candidates.flatMap(({ content }) => objectsOf(objectOf(content).parts))) {
      reply.streamedCharacters += textOf(part.text).length;
      for (const argument of Object.values(objectOf(objectOf(part.functionCall).args))) {
        reply.streamedCharacters += textOf(argument).length;
      }
    }
    reply.error ??= message.error;
    if (candidates.length > 0) reply.finished = candidates.every(({ finishReason }) => finishReason);
    const usage = message.usageMetadata;
    if (!isObject(usage)) return;
    reply.usage = {
      input: countOf(usage.promptTokenCount) + countOf(usage.toolUsePromptTokenCount),
      output: countOf(usage.candidatesTokenCount) + countOf(usage.thoughtsTokenCount),
      cacheRead: countOf(usage.cachedContentTokenCount),
    };
    reply.finished ??= true;
  },
};

/** The API takes each field in either spelling. */
function inCamelCase(fields: JsonObject): JsonObject {
  const rename = (name: string) => name.replace(/_([a-z])/g, (_, letter: string) => letter.toUpperCase());
  const renamed = Object.fromEntries(Object.entries(fields).map(([name, value]) => [rename(name), value]));
  forbid(Object.keys(renamed).length < Object.keys(fields).length, 'a field that is given twice');
  return renamed;
}

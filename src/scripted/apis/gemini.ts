import type { Usage } from '../script.ts';
import { type Answer, type Api, piecesOf, promptTokens, shellCall, takeUntil, textOf } from './api.ts';

interface Body {
  generationConfig?: { maxOutputTokens?: number };
  tools?: { functionDeclarations?: { name: string }[] }[];
  contents: { role?: string; parts: { text?: string; functionResponse?: { response?: { output?: string } } }[] }[];
}

const PATH = /\/models\/([^/:]+):(streamG|g)enerateContent$/;

const STATUS_NAMES: Record<number, string> = {
  400: 'INVALID_ARGUMENT',
  401: 'UNAUTHENTICATED',
  403: 'PERMISSION_DENIED',
  429: 'RESOURCE_EXHAUSTED',
};

export const gemini: Api<Body> = {
  name: 'gemini',
  path: PATH,

  read: (body, path) => ({
    model: PATH.exec(path)?.[1] ?? '',
    stream: path.endsWith(':streamGenerateContent'),
    prompt: takeUntil(body.contents, ({ role }) => role === 'model')
      .map(({ parts }) => textOf(parts))
      .join('\n'),
    turn: body.contents.filter(({ role }) => role === 'model').length,
    toolResults: body.contents
      .flatMap(({ parts }) => parts.flatMap((part) => part.functionResponse?.response ?? []))
      .map((response) => response.output ?? JSON.stringify(response)),
    tools: (body.tools ?? []).flatMap((tool) => tool.functionDeclarations ?? []).map(({ name }) => name),
    outputCap: body.generationConfig?.maxOutputTokens,
  }),

  whole: (answer) => lastChunk(answer, answer.text),

  *frames(answer) {
    const pieces = piecesOf(answer.text);
    const last = pieces.pop() ?? '';
    for (const text of pieces) yield { data: chunk(answer, [{ text }]), output: text };
    yield { data: lastChunk(answer, last), output: last };
  },

  error: (code, message) => ({ error: { code, message, status: STATUS_NAMES[code] ?? 'UNKNOWN' } }),
};

function chunk({ id, question }: Answer, parts: object[], finishReason?: string) {
  const candidates = [{ index: 0, content: { role: 'model', parts }, finishReason }];
  return { candidates, modelVersion: question.model, responseId: id };
}

function lastChunk(answer: Answer, text: string) {
  const call = shellCall(answer);
  const parts = [
    ...(text ? [{ text }] : []),
    ...(call ? [{ functionCall: { name: call.name, args: call.input } }] : []),
  ];
  return {
    ...chunk(answer, parts, answer.truncated ? 'MAX_TOKENS' : 'STOP'),
    usageMetadata: answer.usage && usageFields(answer.usage),
  };
}

function usageFields(usage: Usage) {
  return {
    promptTokenCount: promptTokens(usage),
    cachedContentTokenCount: usage.cacheRead,
    candidatesTokenCount: usage.output - usage.reasoning,
    thoughtsTokenCount: usage.reasoning,
    totalTokenCount: promptTokens(usage) + usage.output,
  };
}

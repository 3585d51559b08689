import type { Usage } from '../script.ts';
import {
  type Answer,
  type Api,
  type Content,
  openAiError,
  piecesOf,
  promptAndTurn,
  promptTokens,
  shellCall,
  textOf,
} from './api.ts';

interface Body {
  model: string;
  stream?: boolean;
  stream_options?: { include_usage?: boolean };
  max_tokens?: number;
  max_completion_tokens?: number;
  tools?: { function?: { name: string } }[];
  messages: { role: string; content: Content }[];
}

export const chat: Api<Body> = {
  name: 'chat',
  path: /\/chat\/completions$/,

  read: (body) => ({
    model: body.model,
    stream: body.stream === true,
    ...promptAndTurn(body.messages),
    toolResults: body.messages.filter(({ role }) => role === 'tool').map(({ content }) => textOf(content)),
    tools: (body.tools ?? []).flatMap((tool) => tool.function?.name ?? []),
    outputCap: body.max_completion_tokens ?? body.max_tokens,
  }),

  whole(answer) {
    const message = { role: 'assistant', content: answer.text || null, tool_calls: toolCalls(answer) };
    return {
      ...envelope(answer, 'chat.completion'),
      choices: [{ index: 0, message, finish_reason: finishReason(answer) }],
      usage: answer.usage && usageFields(answer.usage),
    };
  },

  *frames(answer, body) {
    const shared = envelope(answer, 'chat.completion.chunk');
    const chunk = (delta: object, finish_reason: string | null = null) => ({
      ...shared,
      choices: [{ index: 0, delta, finish_reason }],
    });
    yield { data: chunk({ role: 'assistant', content: '' }) };
    for (const content of piecesOf(answer.text)) yield { data: chunk({ content }), output: content };
    for (const call of toolCalls(answer) ?? []) {
      yield { data: chunk({ tool_calls: [{ index: 0, ...call }] }), output: call.function.arguments };
    }
    yield { data: chunk({}, finishReason(answer)) };
    if (answer.usage && body.stream_options?.include_usage) {
      yield { data: { ...shared, choices: [], usage: usageFields(answer.usage) } };
    }
    yield { data: '[DONE]' };
  },

  error: openAiError,
};

function envelope({ id, question }: Answer, object: string) {
  return { id: `chatcmpl-${id}`, object, created: Math.floor(Date.now() / 1000), model: question.model };
}

function toolCalls(answer: Answer) {
  const call = shellCall(answer);
  if (!call) return undefined;
  return [{ id: call.id, type: 'function', function: { name: call.name, arguments: JSON.stringify(call.input) } }];
}

function finishReason({ truncated, shell }: Answer): string {
  if (truncated) return 'length';
  return shell === undefined ? 'stop' : 'tool_calls';
}

function usageFields(usage: Usage) {
  return {
    prompt_tokens: promptTokens(usage),
    prompt_tokens_details: { cached_tokens: usage.cacheRead },
    completion_tokens: usage.output,
    completion_tokens_details: { reasoning_tokens: usage.reasoning },
    total_tokens: promptTokens(usage) + usage.output,
  };
}

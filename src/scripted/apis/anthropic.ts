import type { Usage } from '../script.ts';
import { type Answer, type Api, type Content, named, piecesOf, promptAndTurn, shellCall, textOf } from './api.ts';

interface Body {
  model: string;
  stream?: boolean;
  max_tokens?: number;
  tools?: { name: string }[];
  messages: { role: string; content: string | { type: string; text?: string; content?: Content }[] }[];
}

const ERROR_TYPES: Record<number, string> = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  402: 'billing_error',
  403: 'permission_error',
  429: 'rate_limit_error',
};

export const anthropic: Api<Body> = {
  name: 'anthropic',
  path: /\/messages$/,

  read: (body) => ({
    model: body.model,
    stream: body.stream === true,
    ...promptAndTurn(body.messages),
    toolResults: body.messages
      .flatMap(({ content }) => (typeof content === 'string' ? [] : content))
      .filter(({ type }) => type === 'tool_result')
      .map(({ content }) => textOf(content)),
    tools: (body.tools ?? []).map(({ name }) => name),
    outputCap: body.max_tokens,
  }),

  whole: message,

  *frames(answer) {
    const { content, stop_reason, usage, ...rest } = message(answer);
    const opening = { ...rest, content: [], stop_reason: null, usage: usage && { ...usage, output_tokens: 1 } };
    yield named({ type: 'message_start', message: opening });
    for (const [index, block] of content.entries()) {
      if (!('input' in block)) {
        yield named({ type: 'content_block_start', index, content_block: { ...block, text: '' } });
        for (const text of piecesOf(block.text)) {
          yield named({ type: 'content_block_delta', index, delta: { type: 'text_delta', text } }, text);
        }
      } else {
        yield named({ type: 'content_block_start', index, content_block: { ...block, input: {} } });
        for (const piece of piecesOf(JSON.stringify(block.input))) {
          const delta = { type: 'input_json_delta', partial_json: piece };
          yield named({ type: 'content_block_delta', index, delta }, piece);
        }
      }
      yield named({ type: 'content_block_stop', index });
    }
    yield named({ type: 'message_delta', delta: { stop_reason, stop_sequence: null }, usage });
    yield named({ type: 'message_stop' });
  },

  error: (status, message) => ({ type: 'error', error: { type: ERROR_TYPES[status] ?? 'api_error', message } }),
};

function message(answer: Answer) {
  const call = shellCall(answer);
  const ending = call ? 'tool_use' : 'end_turn';
  return {
    id: `msg_${answer.id}`,
    type: 'message',
    role: 'assistant',
    model: answer.question.model,
    content: [
      ...(answer.text ? [{ type: 'text', text: answer.text }] : []),
      ...(call ? [{ type: 'tool_use', ...call }] : []),
    ],
    stop_reason: answer.truncated ? 'max_tokens' : ending,
    stop_sequence: null,
    usage: answer.usage && usageFields(answer.usage),
  };
}

function usageFields(usage: Usage) {
  return {
    input_tokens: usage.input,
    cache_read_input_tokens: usage.cacheRead,
    cache_creation_input_tokens: usage.cacheWrite,
    output_tokens: usage.output,
  };
}

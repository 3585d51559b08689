import type { Usage } from '../script.ts';
import {
  type Answer,
  type Api,
  type Content,
  type Frame,
  named,
  openAiError,
  piecesOf,
  promptTokens,
  shellCall,
  takeUntil,
  textOf,
} from './api.ts';

interface Tool {
  name?: string;
  tools?: Tool[];
}

interface Item extends Tool {
  type?: string;
  role?: string;
  content?: Content;
  output?: Content;
}

interface Body extends Tool {
  model: string;
  stream?: boolean;
  max_output_tokens?: number;
  input: string | Item[];
}

export const responses: Api<Body> = {
  name: 'responses',
  path: /\/responses$/,

  read(body) {
    const items: Item[] = typeof body.input === 'string' ? [{ role: 'user', content: body.input }] : body.input;
    return {
      model: body.model,
      stream: body.stream === true,
      prompt: takeUntil(items, isFromModel)
        .filter(({ role }) => role === 'user')
        .map(({ content }) => textOf(content))
        .join('\n'),
      turn: items.filter((item, index) => isFromModel(item) && !isFromModel(items[index - 1])).length,
      toolResults: items.filter(({ type }) => type?.endsWith('_call_output')).map(({ output }) => textOf(output)),
      // Codex lists its tools inside `input`, in namespaces.
      tools: [body, ...items].flatMap(toolNames),
      outputCap: body.max_output_tokens,
    };
  },

  whole: response,

  *frames(answer) {
    const whole = response(answer);
    yield named({ type: 'response.created', response: { ...whole, status: 'in_progress', output: [], usage: null } });
    for (const [output_index, item] of whole.output.entries()) {
      yield* itemFrames(item, output_index);
      yield named({ type: 'response.output_item.done', output_index, item });
    }
    yield named({ type: `response.${whole.status}`, response: whole });
  },

  error: openAiError,
};

function isFromModel(item: Item | undefined): boolean {
  return item?.role === 'assistant' || item?.type?.endsWith('_call') === true;
}

function toolNames({ tools = [] }: Tool): string[] {
  return tools.flatMap((tool) => (tool.tools ? toolNames(tool) : (tool.name ?? [])));
}

function response(answer: Answer) {
  return {
    id: `resp_${answer.id}`,
    object: 'response',
    created_at: Math.floor(Date.now() / 1000),
    model: answer.question.model,
    status: answer.truncated ? 'incomplete' : 'completed',
    incomplete_details: answer.truncated ? { reason: 'max_output_tokens' } : null,
    output: [...textItems(answer), ...callItems(answer)],
    usage: answer.usage && usageFields(answer.usage),
  };
}

function textItems({ id, text }: Answer) {
  if (!text) return [];
  const content = [{ type: 'output_text', text, annotations: [] }];
  return [{ type: 'message' as const, id: `msg_${id}`, role: 'assistant', status: 'completed', content }];
}

function callItems(answer: Answer) {
  const call = shellCall(answer);
  if (!call) return [];
  const shared = { id: `fc_${answer.id}`, call_id: call.id, name: call.name, status: 'completed' };
  // Codex's `exec` tool takes JavaScript, which calls its other tools.
  const program = `text(await tools.exec_command(${JSON.stringify({ cmd: answer.shell })}))`;
  return [
    call.name === 'exec'
      ? { type: 'custom_tool_call' as const, ...shared, input: program }
      : { type: 'function_call' as const, ...shared, arguments: JSON.stringify(call.input) },
  ];
}

function itemFrames(item: ReturnType<typeof response>['output'][number], output_index: number): Frame[] {
  const place = { item_id: item.id, output_index, content_index: 0 };
  const stream = (empty: object, kind: string, text: string) => [
    named({ type: 'response.output_item.added', output_index, item: { ...item, status: 'in_progress', ...empty } }),
    ...piecesOf(text).map((delta) => named({ type: `response.${kind}.delta`, ...place, delta }, delta)),
  ];
  if (item.type === 'message') return stream({ content: [] }, 'output_text', textOf(item.content));
  if (item.type === 'function_call') return stream({ arguments: '' }, 'function_call_arguments', item.arguments);
  return stream({ input: '' }, 'custom_tool_call_input', item.input);
}

function usageFields(usage: Usage) {
  return {
    input_tokens: promptTokens(usage),
    input_tokens_details: { cached_tokens: usage.cacheRead },
    output_tokens: usage.output,
    output_tokens_details: { reasoning_tokens: usage.reasoning },
    total_tokens: promptTokens(usage) + usage.output,
  };
}

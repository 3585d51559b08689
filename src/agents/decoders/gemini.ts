import type { AgentEvent } from '../../core/ports/agent.ts';
import { numberAt, objectAt, textAt, valueAt } from '../json.ts';
import { failure, said, toolCall } from './events.ts';
import { clip } from './lines.ts';

/** Reads `gemini --output-format stream-json`, whose messages come in pieces. */
export function geminiDecoder(): (event: unknown) => AgentEvent[] {
  let pending = '';

  function flush(): AgentEvent[] {
    const events = said(pending);
    pending = '';
    return events;
  }

  return (event) => {
    const id = textAt(event, 'tool_id');
    const failed = textAt(event, 'status') === 'error';
    const problem = textAt(event, 'error', 'message');
    switch (textAt(event, 'type')) {
      case 'message':
        if (textAt(event, 'role') === 'assistant') pending = clip(pending + textAt(event, 'content'));
        return [];
      case 'tool_use':
        return [...flush(), toolCall(id, textAt(event, 'tool_name'), valueAt(event, 'parameters'))];
      case 'tool_result':
        return [{ type: 'tool-result', id, output: textAt(event, 'output') || problem, failed }];
      case 'result': {
        const ending = failed ? failure(problem, Number(/"code": ?(\d{3})\b/.exec(problem)?.[1])) : [];
        return [...flush(), usageOf(valueAt(event, 'stats')), ...ending, { type: 'finished' }];
      }
      default:
        return [];
    }
  };
}

function usageOf(stats: unknown): AgentEvent {
  const prompt = numberAt(stats, 'input_tokens');
  const cacheReadTokens = numberAt(stats, 'cached');
  // Thinking is billed as output, but is counted only in the total.
  const outputTokens = Math.max(numberAt(stats, 'output_tokens'), numberAt(stats, 'total_tokens') - prompt);
  const tokensOf = (model: string) => numberAt(stats, 'models', model, 'total_tokens');
  const [model] = Object.keys(objectAt(stats, 'models')).sort((a, b) => tokensOf(b) - tokensOf(a));
  const inputTokens = Math.max(prompt - cacheReadTokens, 0);
  return { type: 'usage', usage: { model, inputTokens, cacheReadTokens, outputTokens } };
}

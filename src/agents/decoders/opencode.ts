import type { AgentEvent } from '../../core/ports/agent.ts';
import type { ReportedUsage } from '../../core/ports/meter.ts';
import { numberAt, textAt, valueAt } from '../json.ts';
import { addUsage, contextOf, failure, said, toolCall } from './events.ts';

/** Reads `opencode run --format json`. It prints no last event, and may go on after a step that ends in `stop`. */
export function opencodeDecoder(): (event: unknown) => AgentEvent[] {
  let total: ReportedUsage | undefined;

  return (event) => {
    const part = valueAt(event, 'part');
    switch (textAt(event, 'type')) {
      case 'text':
        return said(textAt(part, 'text'));
      case 'tool_use':
        return finishedTool(part);
      case 'step_finish': {
        const usage = usageOf(part);
        total = addUsage(total, usage);
        return [{ type: 'usage', usage: total }, contextOf(usage)];
      }
      case 'error': {
        const error = valueAt(event, 'error');
        const message = textAt(error, 'data', 'message') || textAt(error, 'name');
        const status = textAt(error, 'name') === 'ProviderAuthError' ? 401 : numberAt(error, 'data', 'statusCode');
        return failure(message, status);
      }
      default:
        return [];
    }
  };
}

function finishedTool(part: unknown): AgentEvent[] {
  const id = textAt(part, 'callID');
  const state = valueAt(part, 'state');
  const failed = textAt(state, 'status') === 'error' || numberAt(state, 'metadata', 'exit') > 0;
  return [
    toolCall(id, textAt(part, 'tool'), valueAt(state, 'input')),
    { type: 'tool-result', id, output: textAt(state, 'output') || textAt(state, 'error'), failed },
  ];
}

function usageOf(part: unknown): ReportedUsage {
  return {
    usd: numberAt(part, 'cost') || undefined,
    inputTokens: numberAt(part, 'tokens', 'input'),
    outputTokens: numberAt(part, 'tokens', 'output') + numberAt(part, 'tokens', 'reasoning'),
    cacheReadTokens: numberAt(part, 'tokens', 'cache', 'read'),
    cacheWriteTokens: numberAt(part, 'tokens', 'cache', 'write'),
  };
}

import type { AgentEvent } from '../../core/ports/agent.ts';
import type { ReportedUsage } from '../../core/ports/meter.ts';
import { listAt, numberAt, textAt, valueAt } from '../json.ts';
import { addUsage, contextOf, failure, said, toolCall } from './events.ts';

/** Reads `claude -p --output-format stream-json`. */
export function claudeDecoder(): (event: unknown) => AgentEvent[] {
  let total: ReportedUsage | undefined;
  let countedId: string | undefined;
  let lastSaid = '';
  let resetAt: number | undefined;

  function assistant(event: unknown): AgentEvent[] {
    const message = valueAt(event, 'message');
    // An API error is echoed as a message, and comes again in the result.
    if (textAt(message, 'model') === '<synthetic>') return [];
    const fromSubagent = textAt(event, 'parent_tool_use_id') !== '';
    const blocks = listAt(message, 'content').flatMap((block) => {
      const type = textAt(block, 'type');
      if (type === 'tool_use') return toolCall(textAt(block, 'id'), textAt(block, 'name'), valueAt(block, 'input'));
      return type === 'text' && !fromSubagent ? say(textAt(block, 'text')) : [];
    });
    // Each block of a message comes in its own event, with the same usage.
    if (textAt(message, 'id') === countedId) return blocks;
    countedId = textAt(message, 'id');
    const usage = usageOf(message, textAt(message, 'model'));
    total = addUsage(total, usage);
    return [...blocks, { type: 'usage', usage: total }, ...(fromSubagent ? [] : [contextOf(usage)])];
  }

  function say(text: string): AgentEvent[] {
    lastSaid = text;
    return said(text);
  }

  function result(event: unknown): AgentEvent[] {
    const usage = { ...usageOf(event, total?.model), usd: numberAt(event, 'total_cost_usd') || undefined };
    return [{ type: 'usage', usage }, ...ending(event), { type: 'finished' }];
  }

  function ending(event: unknown): AgentEvent[] {
    const text = textAt(event, 'result');
    if (valueAt(event, 'is_error') !== true) return text === lastSaid ? [] : say(text);
    const message = text || textAt(listAt(event, 'errors')[0]) || textAt(event, 'subtype');
    if (resetAt) return [{ type: 'usage-limit', message, resetAt }];
    return failure(message, numberAt(event, 'api_error_status'));
  }

  function rateLimit(info: unknown): AgentEvent[] {
    const rejected = textAt(info, 'status') === 'rejected' && valueAt(info, 'isUsingOverage') !== true;
    resetAt = (rejected && numberAt(info, 'resetsAt') * 1000) || undefined;
    return rejected ? [{ type: 'usage-limit', message: 'Claude’s usage limit was reached.', resetAt }] : [];
  }

  return (event) => {
    switch (textAt(event, 'type')) {
      case 'assistant':
        return assistant(event);
      case 'user':
        return listAt(event, 'message', 'content').flatMap(toolResult);
      case 'rate_limit_event':
        return rateLimit(valueAt(event, 'rate_limit_info'));
      case 'result':
        return result(event);
      default:
        return [];
    }
  };
}

function toolResult(block: unknown): AgentEvent[] {
  if (textAt(block, 'type') !== 'tool_result') return [];
  const parts = listAt(block, 'content').map((part) => textAt(part, 'text') || JSON.stringify(part));
  const output = textAt(block, 'content') || parts.join('\n');
  return [
    { type: 'tool-result', id: textAt(block, 'tool_use_id'), output, failed: valueAt(block, 'is_error') === true },
  ];
}

function usageOf(holder: unknown, model: string | undefined): ReportedUsage {
  return {
    model: model || undefined,
    inputTokens: numberAt(holder, 'usage', 'input_tokens'),
    outputTokens: numberAt(holder, 'usage', 'output_tokens'),
    cacheReadTokens: numberAt(holder, 'usage', 'cache_read_input_tokens'),
    cacheWriteTokens: numberAt(holder, 'usage', 'cache_creation_input_tokens'),
  };
}

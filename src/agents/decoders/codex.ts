import { parse } from 'shell-quote';
import type { AgentEvent } from '../../core/ports/agent.ts';
import { numberAt, objectAt, pick, textAt, valueAt } from '../json.ts';
import { failure, said, toolCall } from './events.ts';

const THROUGH_SHELL = /^\S*\/(?:ba|z)?sh -l?c (.{1,4000})$/s;

/** Reads `codex exec --json`. Its `error` events can be mere warnings, so only a failed turn counts. */
export function codexDecoder(): (event: unknown) => AgentEvent[] {
  return (event) => {
    const item = valueAt(event, 'item');
    switch (textAt(event, 'type')) {
      case 'item.started':
        return started(item);
      case 'item.completed':
        return completed(item);
      case 'turn.completed':
        return [usageOf(valueAt(event, 'usage')), { type: 'finished' }];
      case 'turn.failed': {
        const message = textAt(event, 'error', 'message');
        return [...failure(message, Number(/status:? (\d{3})\b/.exec(message)?.[1])), { type: 'finished' }];
      }
      default:
        return [];
    }
  };
}

function started(item: unknown): AgentEvent[] {
  const id = textAt(item, 'id');
  const type = textAt(item, 'type');
  if (type === 'command_execution') return [toolCall(id, 'shell', { command: unwrap(textAt(item, 'command')) })];
  return type === 'mcp_tool_call' ? [toolCall(id, textAt(item, 'tool'), valueAt(item, 'arguments'))] : [];
}

function completed(item: unknown): AgentEvent[] {
  const id = textAt(item, 'id');
  const failed = textAt(item, 'status') !== 'completed';
  const result = (output: string): AgentEvent => ({ type: 'tool-result', id, output, failed });
  switch (textAt(item, 'type')) {
    case 'agent_message':
      return said(textAt(item, 'text'));
    case 'command_execution':
      return [result(textAt(item, 'aggregated_output'))];
    case 'mcp_tool_call':
      return [result(JSON.stringify(pick(objectAt(item), ['result', 'error'])))];
    case 'file_change': {
      // The event names the files but not the patch, so the id keeps different edits of one file apart.
      const input = pick(objectAt(item), failed ? ['changes'] : ['changes', 'id']);
      return [toolCall(id, 'apply_patch', input), result(textAt(item, 'status'))];
    }
    default:
      return [];
  }
}

/** Codex shows a command as `/bin/bash -c 'COMMAND'`. */
function unwrap(command: string): string {
  try {
    const words = parse(THROUGH_SHELL.exec(command)?.[1] ?? '', (name) => `$${name}`);
    return words.length === 1 && typeof words[0] === 'string' ? words[0] : command;
  } catch {
    return command;
  }
}

function usageOf(usage: unknown): AgentEvent {
  const cacheReadTokens = numberAt(usage, 'cached_input_tokens');
  const inputTokens = Math.max(numberAt(usage, 'input_tokens') - cacheReadTokens, 0);
  return { type: 'usage', usage: { inputTokens, cacheReadTokens, outputTokens: numberAt(usage, 'output_tokens') } };
}

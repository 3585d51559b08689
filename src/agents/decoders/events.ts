import type { AgentEvent } from '../../core/ports/agent.ts';
import type { ReportedUsage } from '../../core/ports/meter.ts';
import { objectAt, omit, textAt } from '../json.ts';

const DENIED_STATUSES = [401, 402, 403];
const DENIED =
  /insufficient_quota|credit balance is too low|api[ _]key (is )?(not valid|invalid)|invalid[ _]api[ _]key|not logged in|(log|sign) in again/i;
const LIMITED = /usage[ _]limit|rate[ _]limit|RESOURCE_EXHAUSTED/i;

export function toolCall(id: string, tool: string, input: unknown): AgentEvent {
  const rest = omit(objectAt(input), ['description']);
  return { type: 'tool-call', id, tool, input: textAt(input, 'command') || JSON.stringify(rest) };
}

export function said(text: string): AgentEvent[] {
  return text.trim() ? [{ type: 'message', text }] : [];
}

/** For an agent's structured error, never for its prose or a tool's output. */
export function failure(message: string, status: number): AgentEvent[] {
  const fatal = DENIED_STATUSES.includes(status) || DENIED.test(message);
  if (!fatal && (status === 429 || LIMITED.test(message))) return [{ type: 'usage-limit', message }];
  return [{ type: 'error', message: message || 'The agent gave no reason.', fatal }];
}

export function addUsage(total: ReportedUsage | undefined, more: ReportedUsage): ReportedUsage {
  if (!total) return more;
  const sum = (field: Exclude<keyof ReportedUsage, 'model'>) => (total[field] ?? 0) + (more[field] ?? 0);
  return {
    model: more.model,
    usd: sum('usd') || undefined,
    inputTokens: sum('inputTokens'),
    outputTokens: sum('outputTokens'),
    cacheReadTokens: sum('cacheReadTokens'),
    cacheWriteTokens: sum('cacheWriteTokens'),
  };
}

export function contextOf({ inputTokens, cacheReadTokens = 0, cacheWriteTokens = 0 }: ReportedUsage): AgentEvent {
  return { type: 'context', tokens: inputTokens + cacheReadTokens + cacheWriteTokens };
}

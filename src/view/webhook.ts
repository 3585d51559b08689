import type { Status } from '../core/status.ts';
import { oneLine, printable } from '../core/text.ts';
import { progressText, requestLine } from './ending.ts';
import { fullCost } from './figures.ts';

const DISCORD_SUPPRESS_EMBEDS = 4;

/** One POST that three services can show: Slack reads `text`, Discord `content`, and ntfy fills its template. */
export function webhookRequest(status: Status): { headers: Record<string, string>; body: string } {
  const message = messageOf(status);
  const body = {
    text: message.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;'),
    mrkdwn: false,
    unfurl_links: false,
    unfurl_media: false,
    content: message,
    allowed_mentions: { parse: [] },
    flags: DISCORD_SUPPRESS_EMBEDS,
  };
  const headers = { 'Content-Type': 'application/json', 'X-Template': 'yes', 'X-Message': '{{.content}}' };
  return { headers, body: JSON.stringify(body) };
}

// The lengths add up to less than the 2,000 characters that Discord takes.
function messageOf(status: Status): string {
  const lines = [
    `loopctl: ${oneLine(status.task, 150)} ${status.outcome ? `ended ${status.outcome}` : 'could not run'}`,
    oneLine(status.reason, 600),
    status.request && `Request: ${oneLine(requestLine(status.request.command), 300)}`,
    status.outcome && oneLine(`${progressText(status)} · cost ${fullCost(status)}`, 250),
    `Next: ${printable(status.next).slice(0, 600)}`,
  ];
  return lines.filter(Boolean).join('\n');
}

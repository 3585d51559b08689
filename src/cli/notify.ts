import { codeOf } from '../core/errors.ts';
import type { Settings } from '../core/settings.ts';
import type { Status } from '../core/status.ts';
import { lastBytes, oneLine } from '../core/text.ts';
import { webhookRequest } from '../view/webhook.ts';

interface NotifyOptions {
  cwd: string;
  timeoutMs?: number;
}

const TIMEOUT_MS = 15_000;

/** Tells the user's command and URL how a run ended. It never throws: what failed comes back, to be shown. */
export async function notify(
  { command, url }: Settings['notify'],
  status: Status,
  { cwd, timeoutMs = TIMEOUT_MS }: NotifyOptions,
): Promise<string[]> {
  const failures = await Promise.all([
    command && runCommand(command, status, { cwd, timeoutMs }),
    url && post(url, status, timeoutMs),
  ]);
  return failures.flatMap((failure) => failure || []);
}

async function runCommand(command: string, status: Status, options: NotifyOptions): Promise<string | undefined> {
  const { runHook } = await import('../system/hook.ts');
  const { code, stderr } = await runHook(command, { ...options, input: `${JSON.stringify(status)}\n` });
  if (code === 0) return undefined;
  if (code === undefined) return 'notify.command did not finish in time, or could not start.';
  // What curl and its like print may hold a webhook's address.
  const said = oneLine(lastBytes(stderr.replace(/https?:\/\/\S+/g, '<url>'), 300), 300);
  return `notify.command failed with exit ${code}${said ? `: ${said}` : '.'}`;
}

// Whoever has the URL can post to the channel, so no message here quotes it, or an error that might.
async function post(url: string, status: Status, timeoutMs: number): Promise<string | undefined> {
  try {
    const { headers, body } = webhookRequest(status);
    const target = new URL(url);
    if (target.username || target.password) {
      headers.Authorization = `Basic ${Buffer.from(decodeURIComponent(`${target.username}:${target.password}`)).toString('base64')}`;
      Object.assign(target, { username: '', password: '' });
    }
    const signal = AbortSignal.timeout(timeoutMs);
    const response = await fetch(target, { method: 'POST', headers, body, signal, redirect: 'manual' });
    await response.body?.cancel();
    return response.ok ? undefined : `notify.url answered with HTTP ${response.status}.`;
  } catch (error) {
    if (error instanceof Error && error.name === 'TimeoutError') return 'notify.url did not answer in time.';
    const code = error instanceof Error ? codeOf(error.cause ?? error) : undefined;
    return `notify.url could not be reached${code ? ` (${code})` : ''}.`;
  }
}

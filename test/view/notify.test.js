import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { notify } from '../../src/cli/notify.ts';
import { webhookRequest } from '../../src/view/webhook.ts';
import { mendedRun } from './story.js';
import { webhook } from './webhook.js';

const { status } = mendedRun();
const cwd = mkdtempSync(join(tmpdir(), 'loopctl-notify-'));
afterAll(() => rmSync(cwd, { recursive: true }));

test('the command gets the status on stdin', async () => {
  expect(await notify({ command: 'cat > got.json' }, status, { cwd })).toEqual([]);
  expect(JSON.parse(readFileSync(join(cwd, 'got.json'), 'utf8'))).toEqual(status);
});

test('a failing command is reported, without the addresses that it printed', async () => {
  const command = 'echo "no route to https://hooks.invalid/secret" >&2; exit 7';
  expect(await notify({ command }, status, { cwd })).toEqual(['notify.command failed with exit 7: no route to <url>']);
});

test('a command and a URL that hang are given up on', async () => {
  const { url } = await webhook(() => {});
  expect(await notify({ command: 'sleep 600', url }, status, { cwd, timeoutMs: 200 })).toEqual([
    'notify.command did not finish in time, or could not start.',
    'notify.url did not answer in time.',
  ]);
});

test('credentials in the URL become basic authentication', async () => {
  const { url, requests } = await webhook((response) => response.end());
  expect(await notify({ url: url.replace('//', '//me:p%40ss@') }, status, { cwd })).toEqual([]);
  expect(requests[0].headers.authorization).toBe(`Basic ${btoa('me:p@ss')}`);
});

test('a redirect is reported and not followed', async () => {
  const { url, requests } = await webhook((response) => response.writeHead(307, { location: '/other' }).end());
  expect(await notify({ url }, status, { cwd })).toEqual(['notify.url answered with HTTP 307.']);
  expect(requests).toHaveLength(1);
});

test('a run that could not start has no outcome and no figures', () => {
  const { content } = JSON.parse(webhookRequest({ ...status, outcome: null, reason: 'No key.' }).body);
  expect(content).toBe('loopctl: task.md could not run\nNo key.\nNext: loopctl merge task.md');
});

test('the message pings nobody, and fits what Discord takes', () => {
  const long = `<!channel> @everyone ${'x'.repeat(5000)}`;
  const worst = { ...status, task: long, reason: long, next: long, request: { command: [long] } };
  const body = JSON.parse(webhookRequest(worst).body);
  expect(body.text).toContain('&lt;!channel&gt;');
  expect(body.text).not.toContain('<');
  expect(body.allowed_mentions).toEqual({ parse: [] });
  expect(body.content.length).toBeLessThanOrEqual(2000);
});

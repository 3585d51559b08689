#!/usr/bin/env node
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { messageOf } from '../core/errors.ts';
import { ApiError, type Block, callModel, type Message, type ModelReply } from './client.ts';

// The smallest real agent: it asks a model what to do, and runs shell commands until the model stops asking.

const LONGEST_RESULT = 30_000;

const { values: flags, positionals } = parseArgs({
  strict: false,
  options: { 'output-format': { type: 'string' }, model: { type: 'string' }, version: { type: 'boolean' } },
});
const model = String(flags.model ?? process.env.ANTHROPIC_MODEL ?? 'claude-sonnet-4-6');
const printsEvents = flags['output-format'] === 'stream-json';
const total = { input_tokens: 0, output_tokens: 0, cache_read_input_tokens: 0, cache_creation_input_tokens: 0 };

if (flags.version) console.log('0.0.0 (scripted agent)');
else await converse(readFileSync(0, 'utf8') || (positionals.at(-1) ?? '')).then(succeed, fail);

async function converse(prompt: string): Promise<string> {
  const messages: Message[] = [{ role: 'user', content: prompt }];
  emit({ type: 'system', subtype: 'init', model });
  for (;;) {
    const reply = await callModel(model, messages);
    count(reply);
    emit({ type: 'assistant', message: reply });
    const calls = reply.content.filter(({ type }) => type === 'tool_use');
    if (calls.length === 0) return reply.content.map(({ text }) => text).join('');
    const results: Message = { role: 'user', content: calls.map(runShell) };
    emit({ type: 'user', message: results });
    messages.push({ role: 'assistant', content: reply.content }, results);
  }
}

function runShell({ id, input }: Block) {
  const { status, stdout } = spawnSync('/bin/sh', ['-c', `exec 2>&1\n${input?.command}`], {
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'ignore'],
    maxBuffer: 64 * 1024 * 1024,
  });
  const output = (stdout ?? '').slice(-LONGEST_RESULT);
  const content = status === 0 ? output : `Exit code ${status}\n${output}`;
  return { type: 'tool_result', tool_use_id: id, content, is_error: status !== 0 };
}

function count({ usage }: ModelReply): void {
  for (const field of Object.keys(total) as (keyof typeof total)[]) total[field] += usage?.[field] ?? 0;
}

function succeed(result: string): void {
  emit({ type: 'result', subtype: 'success', is_error: false, result, usage: total });
  if (!printsEvents) console.log(result);
}

function fail(error: unknown): void {
  const status = error instanceof ApiError ? error.status : undefined;
  const result = `API Error: ${status ?? 'no reply:'} ${messageOf(error)}`;
  emit({ type: 'result', subtype: 'success', is_error: true, api_error_status: status, result, usage: total });
  if (!printsEvents) console.error(result);
  process.exitCode = 1;
}

function emit(event: object): void {
  if (printsEvents) console.log(JSON.stringify(event));
}

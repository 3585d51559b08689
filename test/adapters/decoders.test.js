import fs from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { claudeDecoder } from '../../src/agents/decoders/claude.ts';
import { codexDecoder } from '../../src/agents/decoders/codex.ts';
import { geminiDecoder } from '../../src/agents/decoders/gemini.ts';
import { lineDecoder } from '../../src/agents/decoders/lines.ts';
import { opencodeDecoder } from '../../src/agents/decoders/opencode.ts';

const DECODERS = { claude: claudeDecoder, codex: codexDecoder, gemini: geminiDecoder, opencode: opencodeDecoder };

// The streams come from the real CLIs: `CAPTURE_STREAMS=1 npm run test:agents` records them again.
const captured = (name, scene) =>
  fs.readFileSync(new URL(`../fixtures/streams/${name}-${scene}.jsonl`, import.meta.url), 'utf8');

function decode(name, stream) {
  const decoder = lineDecoder(DECODERS[name]());
  return stream.split('\n').flatMap((line) => decoder.line(line));
}

const only = (type, events) => events.filter((event) => event.type === type);

function* fieldsOf(parent) {
  for (const [key, value] of Object.entries(parent)) {
    yield [parent, key];
    if (value && typeof value === 'object') yield* fieldsOf(value);
  }
}

describe.each(Object.keys(DECODERS))('%s', (name) => {
  const work = captured(name, 'work');

  test('gives messages, tool calls, their results and the total', () => {
    const events = decode(name, work);
    const calls = only('tool-call', events);
    expect(only('message', events).map(({ text }) => text)).toEqual(['Looking.', 'All done.\nBye.']);
    expect(calls.map(({ input }) => input)).toEqual([
      'echo "it\'s $((6 * 7))" | tee made.txt',
      'echo broken >&2; exit 3',
    ]);
    expect(only('tool-result', events)).toMatchObject([
      { id: calls[0].id, output: expect.stringContaining("it's 42"), failed: false },
      // Gemini CLI does not print a command's exit status.
      { id: calls[1].id, output: expect.stringContaining('broken'), failed: name !== 'gemini' },
    ]);
    const total = { inputTokens: 3000, cacheReadTokens: 600, outputTokens: 150 };
    expect(only('usage', events).at(-1).usage).toMatchObject(total);
    expect(only('finished', events).length).toBe(name === 'opencode' ? 0 : 1);
  });

  test('takes a lack of credit as fatal, and not as something said', () => {
    const events = decode(name, captured(name, 'no-credit'));
    expect(only('error', events)).toMatchObject([{ fatal: true, message: expect.stringContaining('too low') }]);
    expect(only('message', events)).toEqual([]);
  });

  test('finds no failure in prose or tool output', () => {
    const bait = JSON.stringify('usage limit reached, 429, invalid API key, "is_error":true').slice(1, -1);
    const events = decode(name, work.replaceAll(/broken|All done\./g, bait));
    expect([...only('error', events), ...only('usage-limit', events)]).toEqual([]);
  });

  test('keeps both ends of a huge text, and tells apart texts that differ in the middle', () => {
    const huge = (middle) => `start${'x'.repeat(200_000)}${middle}${'x'.repeat(200_000)}end`;
    const [first, second] = ['a', 'b'].map((middle) => decode(name, work.replaceAll(/broken|Bye\./g, huge(middle))));
    expect(Math.max(...first.map((event) => JSON.stringify(event).length))).toBeLessThan(17_000);
    expect(only('message', first).at(-1).text).toMatch(/^All done\.\nstart.*end$/s);
    expect(only('tool-result', first)[1].output).not.toBe(only('tool-result', second)[1].output);
  });

  test('passes over nesting too deep to print', () => {
    const deep = `${'['.repeat(50_000)}${']'.repeat(50_000)}`;
    const events = decode(name, work.replaceAll(/"command":"(\\.|[^"])*"/g, `"command":${deep}`));
    expect(only('message', events).at(-1).text).toBe('All done.\nBye.');
  });

  test('gives well-formed events, whatever is done to the stream', () => {
    const lines = `${work}${captured(name, 'no-credit')}`
      .trim()
      .split('\n')
      .filter((line) => !line.includes('"init"'));
    const damage = fc.array(fc.tuple(fc.nat(), fc.jsonValue({ maxDepth: 2 })), { maxLength: 30 });
    const property = fc.property(damage, fc.string({ unit: 'binary' }), (changes, noise) => {
      const parsed = lines.map((line) => JSON.parse(line));
      const fields = [...fieldsOf(parsed)];
      for (const [index, value] of changes) {
        const [parent, key] = fields[index % fields.length];
        parent[key] = value;
      }
      const events = decode(name, [noise, `{${noise}`, ...parsed.map((event) => JSON.stringify(event))].join('\n'));
      return events.every(({ usage, ...event }) => Object.entries({ ...event, ...usage }).every(isWellTyped));
    });
    fc.assert(property, { seed: 1, numRuns: 200 });
  });
});

function isWellTyped([field, value]) {
  if (value === undefined) return ['usd', 'model', 'resetAt'].includes(field);
  if (/tokens|usd|resetAt/i.test(field)) return Number.isFinite(value) && value >= 0;
  return typeof value === (['failed', 'fatal'].includes(field) ? 'boolean' : 'string');
}

test('Claude Code’s rate limit event counts only when the request was rejected', () => {
  const limit = (info) => decode('claude', JSON.stringify({ type: 'rate_limit_event', rate_limit_info: info }));
  expect(limit({ status: 'allowed', overageStatus: 'rejected', resetsAt: 1800000000 })).toEqual([]);
  expect(limit({ status: 'rejected', resetsAt: 1800000000 })).toMatchObject([{ type: 'usage-limit', resetAt: 18e11 }]);
});

test('Codex’s warnings are no failure, and its edits to one file are no repeats', () => {
  const edit = (id) => ({
    type: 'item.completed',
    item: { id, type: 'file_change', changes: [{ path: 'a' }], status: 'completed' },
  });
  const stream = [{ type: 'error', message: 'Reconnecting' }, edit('1'), edit('2')].map((event) =>
    JSON.stringify(event),
  );
  const events = decode('codex', stream.join('\n'));
  expect(only('error', events)).toEqual([]);
  expect(new Set(only('tool-call', events).map(({ input }) => input)).size).toBe(2);
});

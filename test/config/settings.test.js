import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { mergeFlags } from '../../src/config/flags.ts';
import { configSchema, frontMatterSchema } from '../../src/config/schema.ts';
import { resolveSettings } from '../../src/config/settings.ts';
import { DEFAULT_SETTINGS } from '../../src/core/settings.ts';
import { unlessRefused } from '../../src/tasks/text.ts';
import { read, refusalOf } from '../tasks/support.js';

function resolve({ config, front, body = 'Do it.', flags = {} }) {
  return resolveSettings({
    config: config === undefined ? undefined : { path: 'loop.config.yaml', bytes: Buffer.from(config) },
    task: read(front === undefined ? body : `---\n${front}\n---\n${body}`),
    flags,
  });
}

test.each([undefined, '', '# nothing\n', 'limits:\n  usd:\nchecks:\nnotify:\n'])('%j gives the defaults', (config) => {
  expect(resolve({ config })).toEqual(DEFAULT_SETTINGS);
});

test('flags beat front matter, which beats the config', () => {
  const settings = resolve({
    config: '\uFEFFlimits:\r\n  usd: 1\r\n  iterations: 1\r\n  time: 1h 30m\r\nchecks: a\r\nprotect: x\r\n',
    front: 'loop:\n  limits: {usd: 2, iterations: 2}\n  checks: [b]\n  protect: y',
    flags: { maxUsd: '3.5', check: [], jobs: '4' },
  });
  expect(settings).toMatchObject({ checks: ['b'], protect: ['x', 'y'], jobs: 4 });
  expect(settings.limits).toEqual({ ...DEFAULT_SETTINGS.limits, usd: 3.5, iterations: 2, time: 5_400_000 });
});

test("an empty list means no checks, and a plan's validation commands are the task's checks", () => {
  const body = '## Validation Commands\n- `b`\n### Task 1: A\n- [ ] a';
  expect(resolve({ config: 'checks: a', front: 'loop: {checks: []}' }).checks).toEqual([]);
  expect(resolve({ config: 'checks: a', body }).checks).toEqual(['b']);
  expect(resolve({ front: 'loop: {checks: c}', body }).checks).toEqual(['c', 'b']);
  expect(resolve({ body, flags: { check: ['d'] } }).checks).toEqual(['d']);
});

test('a model stays with its agent', () => {
  const config = 'agent: claude\nmodel: m';
  expect(resolve({ config, flags: { agent: 'claude' } }).model).toBe('m');
  expect(resolve({ config, flags: { agentCommand: 'x' } }).model).toBeUndefined();
  expect(resolve({ config, front: 'loop: {agent: codex}' }).model).toBeUndefined();
});

test.each(['description: x\nmodel: other\nagent: plan', 'hint: [a] [b]', 'look: dark'])(
  'the front matter %j belongs to other tools',
  (front) => expect(resolve({ front })).toEqual(DEFAULT_SETTINGS),
);

test.each([
  [{ config: '\nlimts:\n' }, /loop.config.yaml:2: "limts".*Did you mean "limits"/],
  [{ config: 'limits:\n  max_usd: 5' }, /:2: "limits.max_usd".*Did you mean "usd"/],
  [{ config: 'limits:\nusd: 5' }, /:2: .*under "limits:"/],
  [{ config: 'limits: 5' }, /:1: "limits" cannot be "5"/],
  [{ config: 'limits:\n  usd: 1\nlimits:\n  time: 1h' }, /:3: .*twice/],
  [{ config: 'limits:\n\tusd: 1' }, /:2: This is not valid YAML/],
  [{ config: 'model: a\n---\nlimits: {usd: 1}' }, /more than one document/],
  [{ config: 'checks:\n  - a\n  - true' }, /:3: "checks" cannot be "true".*quotes/],
  [{ config: 'until: ! grep TODO a' }, /:1: .*quotes/],
  [{ config: 'protect:\n  - *.lock' }, /:2: .*quotes/],
  [{ config: 'agent: cluade' }, /claude, codex/],
  [{ config: 'agent:\n  comand: x' }, /command/],
  [{ config: 'prices:\n  m: {input: 1}' }, /:2: "prices.m.output" needs a value/],
  [{ config: 'sandbox: {ports: [70000]}' }, /65535/],
  [{ config: 'limits:\n  usd:\u00A05' }, /:2: .*no-break space/],
  [{ config: 'jobs: 2' }, /"jobs" is not a setting/],
  [{ config: '__proto__: {model: a}' }, /is not a setting/],
  [{ config: '#'.repeat(2 ** 20 + 1) }, /1 MB/],
  [{ front: 'a: 1\nloop:\n  limits: {usdd: 1}' }, /task.md:4: .*Did you mean "usd"/],
  [{ front: 'loop:\n  sandbox: {hosts: a}' }, /:3: .*Move it to loop.config.yaml/],
  [{ front: 'loop: {agent: {command: x}}' }, /belongs in loop.config.yaml/],
  [{ front: 'Loop:\n  model: a' }, /:2: .*Did you mean "loop:"/],
  [{ front: 'lop:\n  model: a' }, /Did you mean "loop:"/],
  [{ front: 'loop:\nlimits: {usd: 1}' }, /:3: .*under "loop:"/],
  [{ front: 'loop: [' }, /not valid YAML/],
  [{ flags: { maxIterations: 'abc' } }, /--max-iterations cannot be "abc"/],
  [{ flags: { maxUsd: '' } }, /--max-usd/],
  [{ flags: { jobs: '1.5' } }, /--jobs/],
  [{ flags: { check: [' '] } }, /--check/],
  [{ flags: { agent: 'claude', agentCommand: 'x' } }, /both given/],
])('refusal %#', (sources, message) => {
  expect(refusalOf(() => resolve(sources))).toMatch(message);
});

test.each(['0', '-1', '.inf', '.nan', 'off', 'false', '0h', '-1h', '1e999'])('%s switches off no limit', (value) => {
  for (const key of ['iterations', 'usd', 'time']) {
    expect(refusalOf(() => resolve({ config: `limits:\n  ${key}: ${value}` }))).toContain(`:2: "limits.${key}"`);
  }
});

test.each(['30', '1,5h', '1h 5 bananas', '1:30', '1y'])('%s is no duration', (maxTime) => {
  expect(refusalOf(() => resolve({ flags: { maxTime } }))).toMatch(/--max-time.*unit/);
});

test('any config is refused clearly or keeps finite limits', () => {
  const words = ['limits', 'usd', 'time', 'agent', 'prices', 'fallback', 'checks', '5', '1h', '~', ': ', ':\n  ', '- '];
  const config = fc.array(fc.constantFrom(...words, ...'\n[]{},"&*!|?'), { maxLength: 12 });
  const property = fc.property(config, (parts) => {
    const { limits } = unlessRefused(() => resolve({ config: parts.join('') })) ?? DEFAULT_SETTINGS;
    return [limits.iterations, limits.usd, limits.time].every((limit) => Number.isFinite(limit) && limit > 0);
  });
  fc.assert(property, { seed: 5, numRuns: Number(process.env.FUZZ_RUNS ?? 500) });
});

test('new flags go over recorded ones, and an agent displaces the other with its model', () => {
  const recorded = { agent: 'claude', model: 'm', maxUsd: '5', check: ['a'] };
  expect(mergeFlags(recorded, { agent: 'claude', maxUsd: undefined, check: [] })).toEqual(recorded);
  expect(mergeFlags(recorded, { agentCommand: 'x', maxUsd: '9' })).toEqual({
    agentCommand: 'x',
    maxUsd: '9',
    check: ['a'],
  });
  expect(refusalOf(() => mergeFlags({}, { agent: 'claude', agentCommand: 'x' }))).toMatch(/both given/);
});

describe('docs/configuration.md', () => {
  const page = readFileSync(new URL('../../docs/configuration.md', import.meta.url), 'utf8');
  const [, listing] = /## Keys and defaults.*?```yaml\n(.*?)```/s.exec(page);
  const keysOf = (shape) =>
    Object.entries(shape).map(([key, schema]) => [key, Object.keys(schema.def.innerType.shape ?? {})]);

  test('lists every key', () => {
    const listed = Object.entries(parse(listing)).map(([key, value]) => [
      key,
      value?.constructor === Object ? Object.keys(value) : [],
    ]);
    expect(Object.fromEntries(listed)).toEqual(Object.fromEntries(keysOf(configSchema.shape)));
  });

  test('gives every default', () => {
    expect(resolve({ config: listing })).toEqual(DEFAULT_SETTINGS);
    const { jobs: _, ...defaults } = DEFAULT_SETTINGS;
    const withoutNulls = JSON.parse(JSON.stringify(parse(listing), (_key, value) => value ?? undefined));
    expect(configSchema.parse(withoutNulls)).toMatchObject(defaults);
  });

  test('names the keys that front matter takes', () => {
    const [sentence] = /`loop:` takes only[^.]*/.exec(page);
    expect(Array.from(sentence.matchAll(/`(\w+)`/g), ([, key]) => key).sort()).toEqual(
      Object.keys(frontMatterSchema.shape).sort(),
    );
  });
});

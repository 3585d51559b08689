import fs from 'node:fs';
import { expect, test } from 'vitest';
import { checkTemplate, renderPrompt } from '../../src/core/prompt.ts';
import { diligent, item, World } from './world.js';

const TEMPLATE = fs.readFileSync(new URL('../../templates/prompt.md', import.meta.url), 'utf8');

function nextPrompt(world, { template = TEMPLATE, ...briefing } = {}) {
  const { orientation } = world.decide();
  const iteration = world.state.iterations.size + 1;
  return renderPrompt(template, world.situation, { iteration, orientation, brief: '', notes: '', ...briefing });
}

function iterate(world, agent) {
  world.start(world.decide());
  world.finish(world.state.iterations.size, agent);
}

test('the orientation leads, and one item follows, with its words as they are', () => {
  const first = item('a', { text: 'Escape <b> & {{this}}', details: 'Only in titles.', checks: ['own'] });
  const world = new World({ items: [first, 'a later item'], commands: { test: () => 'expected 4' } });
  const prompt = nextPrompt(world, { brief: 'Keep the API.', notes: 'Try lib/.' });
  const parts = ['Move: next-item', 'expected 4', first.text, '`own`', first.details, 'Keep the API.', 'Try lib/.'];
  const places = [...parts, '19 iterations after this one'].map((part) => prompt.indexOf(part));
  expect(places).toEqual(places.filter((place) => place >= 0).sort((a, b) => a - b));
  expect(prompt).not.toContain('a later item');
});

test('it stays under 16 kB up to iteration 1,000, with every source of text at its worst', () => {
  const noise = (label) => `${label} ${'語'.repeat(3_000)}`;
  const many = (label) => Array.from({ length: 8 }, (_, index) => `${label}${index} ${'語'.repeat(200)}`);
  let runs = 0;
  const failing = () => `Error ${noise('')} ${++runs} failed`;
  const items = [...'abcde'].map((id) =>
    item(id, { checks: ['test'], text: '語'.repeat(175), details: '語'.repeat(175) }),
  );
  const commands = { test: failing, lint: failing, types: failing };
  const limits = { iterations: 2_000, time: Number.MAX_SAFE_INTEGER };
  const world = new World({ items, commands, checks: Object.keys(commands), limits });
  const noisy = (context) => ({
    ...diligent(context),
    ticks: [...'abcde'],
    ending: { kind: 'cut', reason: 'repeats', detail: '語'.repeat(300) },
    failedTools: { count: 9, last: { call: '語'.repeat(200), output: noise('output') } },
    refusedHosts: many('host'),
    restored: many('path'),
  });
  const quiet = ({ files, number }) => void Object.assign(files, { 'a.js': `draft ${number}` });
  for (let number = 1; number < 1_000; number++) {
    const isSampled = number % 111 === 0;
    for (const name of Object.keys(commands)) commands[name] = isSampled ? failing : () => `${++runs} failed`;
    iterate(world, isSampled ? noisy : quiet);
    if (!isSampled) continue;
    const prompt = nextPrompt(world, { notes: noise('notes').repeat(9) });
    expect(Buffer.byteLength(prompt)).toBeLessThan(16_000);
    expect(prompt).toContain('`test` fails (exit 1)');
  }
  expect(nextPrompt(world)).toContain('You are iteration 1000');
});

test('an audit of 2,000 claims fits too', () => {
  const ids = Array.from({ length: 2_000 }, (_, index) => `item ${index}`);
  const world = new World({ items: ids });
  iterate(world, (context) => ({ ...diligent(context), ticks: ids }));
  const prompt = nextPrompt(world, { notes: 'n'.repeat(50_000) });
  expect(prompt).toMatch(/# Audit[\s\S]*- item 1\n[\s\S]*and the others/);
  expect(Buffer.byteLength(prompt)).toBeLessThan(16_000);
});

test("a person's guidance is given whole", () => {
  const world = new World({});
  world.steer('word '.repeat(5_000));
  expect(nextPrompt(world)).toContain('word '.repeat(5_000));
});

test("a user's template gets the same variables", () => {
  const template = '{{item}} of {{#progress}}{{total}}{{/progress}} in {{task}}, for {{usdLeft}}';
  expect(nextPrompt(new World({ items: ['a', 'b'] }), { template })).toBe('a of 2 in task.md, for $20.00');
});

test('a template with an unclosed section or an unknown variable is refused', () => {
  expect(() => checkTemplate(TEMPLATE)).not.toThrow();
  expect(() => checkTemplate('{{#item}}')).toThrow('Unclosed section');
  expect(() => checkTemplate('{{#item}}{{itme}}{{/item}}')).toThrow('{{itme}}');
});

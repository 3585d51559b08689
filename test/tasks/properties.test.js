import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { taskFormats } from '../../src/tasks/formats.ts';
import { unlessRefused } from '../../src/tasks/text.ts';
import { json, read, textOf } from './support.js';

const RUNS = { seed: 5, numRuns: Number(process.env.FUZZ_RUNS ?? 100) };

const title = fc.constantFrom('parse', 'print it', 'é 🙂', 'say "x": [y]', 'T001 [P] save', 'load [P]');
const leaf = fc.record({ title, done: fc.boolean(), hasCheck: fc.boolean() });
const plan = fc.array(fc.record({ leaf, children: fc.array(leaf, { maxLength: 2 }) }), { minLength: 1, maxLength: 5 });

const box = (indent, { title, done, hasCheck }) =>
  `${indent}- [${done ? 'x' : ' '}] ${title}\n${hasCheck ? `${indent}  - check: \`make\`\n` : ''}`;
const record = ({ title, done }, id) => ({ id, title, status: done ? 'done' : 'pending' });
const nested = (tasks) =>
  tasks.map(({ leaf, children }, id) => ({ ...record(leaf, id), subtasks: children.map(record) }));
const WRITERS = {
  'task.md': (tasks) =>
    `# Plan\n${tasks.map(({ leaf, children }) => box('', leaf) + children.map((child) => box('\t', child)).join('')).join('')}`,
  'prd.json': (tasks) => json({ userStories: tasks.map(({ leaf }) => ({ title: leaf.title, passes: leaf.done })) }),
  'ralphy.yaml': (tasks) =>
    stringify({ tasks: tasks.map(({ leaf }) => ({ title: leaf.title, completed: leaf.done })) }),
  'tasks.json': (tasks) => json({ master: { tasks: nested(tasks) } }),
  'tasks.yaml': (tasks) => stringify({ tasks: nested(tasks) }),
};
const SCRAPS = [
  ...'\n\r\t >#*`"{}[],:&!x',
  '- [ ] ',
  '- [~] ',
  '---\n',
  '```\n',
  '<!--',
  '\n## Optional\n',
  '\n### Task 1: a\n',
];
const damage = fc.array(fc.tuple(fc.nat(), fc.nat(8), fc.constantFrom('', ...SCRAPS)), { maxLength: 3 });

function damaged(text, cuts) {
  return cuts.reduce((result, [place, length, scrap]) => {
    const start = place % (result.length + 1);
    return result.slice(0, start) + scrap + result.slice(start + length);
  }, text);
}

describe.each(Object.entries(WRITERS))('%s', (path, write) => {
  const clean = fc
    .tuple(plan, fc.constantFrom('', '\uFEFF'), fc.constantFrom('\n', '\r\n'))
    .map(([tasks, mark, newline]) => mark + write(tasks).replaceAll('\n', newline));
  const untidy = fc.tuple(clean, damage).map(([text, cuts]) => damaged(text, cuts));
  const reread = (task) => read(task.bytes, path, { allowEmpty: true });

  test('a tick changes marks alone, and reads back the same', () => {
    const withoutMarks = (task) => textOf(task).replace(/\[[ x]\]|true|false|"?(done|pending)"?/g, '');
    const property = fc.property(clean, fc.array(fc.tuple(fc.nat(), fc.boolean())), (text, steps) => {
      const start = read(text, path);
      let task = start;
      for (const [place, done] of steps) {
        const index = place % task.items.length;
        task = taskFormats.mark(task, [task.items[index].id], done);
        expect(task.items[index].done).toBe(done);
      }
      expect(withoutMarks(task)).toBe(withoutMarks(start));
      expect(reread(task).items).toEqual(task.items);
    });
    fc.assert(property, RUNS);
  });

  test('a damaged file is refused clearly, or can be finished', () => {
    const property = fc.property(untidy, (text) => {
      const task = unlessRefused(() => read(text, path));
      if (!task) return;
      const ids = task.items.map((item) => item.id);
      expect(new Set(ids).size).toBe(ids.length);
      const finished = reread(taskFormats.mark(task, ids, true));
      expect(finished.items.filter((item) => item.done).map((item) => item.id)).toEqual(ids);
    });
    fc.assert(property, RUNS);
  });

  test('no edit by an agent closes an item or changes the checks', () => {
    const checksOf = (task) => new Set(task.items.flatMap((item) => item.checks));
    const countOf = (task, isCounted) => task.items.filter(isCounted).length;
    const isOpen = (item) => item.required && !item.done;
    const property = fc.property(clean, fc.option(clean, { freq: 2 }), damage, (text, other, cuts) => {
      const before = read(text, path);
      const result = taskFormats.review(before, Buffer.from(damaged(other ?? text, cuts)), [before.items[0].id]);
      const after = reread(result.task);
      expect(after.items).toEqual(result.task.items);
      expect(countOf(after, isOpen)).toBeGreaterThanOrEqual(countOf(before, isOpen));
      expect(countOf(after, (item) => item.done)).toBeLessThanOrEqual(countOf(before, (item) => item.done));
      expect(checksOf(after)).toEqual(checksOf(before));
      expect(after.items.map((item) => item.id)).toEqual(expect.arrayContaining([...result.claimed, ...result.added]));
    });
    fc.assert(property, RUNS);
  });

  test('carrying over loses no item of the target, and no new item', () => {
    const property = fc.property(clean, clean, clean, (...texts) => {
      const [ancestor, changed, onto] = texts.map((text) => read(text, path));
      const joined = reread(taskFormats.carryOver(ancestor, changed, onto));
      expect(joined.items.length).toBeGreaterThanOrEqual(onto.items.length);
      const isNew = ({ text, details }) => !details.includes('Part of') && !textOf(ancestor).includes(text.slice(0, 3));
      for (const item of changed.items.filter(isNew)) expect(textOf(joined)).toContain(item.text.slice(0, 3));
    });
    fc.assert(property, RUNS);
  });
});

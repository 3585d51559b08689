import { describe, expect, test } from 'vitest';
import { taskFormats } from '../../src/tasks/formats.ts';
import { itemFileNames } from '../../src/tasks/item-files.ts';
import { idsOf, itemOf, read, refusalOf, textOf, textsOf, tick } from './support.js';

const required = (task) => textsOf(task.items.filter((item) => item.required));

describe('a checklist', () => {
  test('has every kind of bullet and mark', () => {
    const task = read('- [ ] a\n* [x] b\n+ [X] c\n1. [-] d\n2) [/] e\n- [~] f\n- [ ]* g\n- [] h\n\n> - [ ] i\n');
    expect(textsOf(task.items).join('')).toBe('abcdefghi');
    expect(textsOf(task.items.filter((item) => item.done))).toEqual(['b', 'c']);
    expect(required(task).join('')).toBe('abcdehi');
  });

  test('has no items in code, comments or links', () => {
    const text = '```\n- [ ] fenced\n```\n<!--\n- [ ] hidden\n-->\n\n    - [ ] indented\n\n- [x](http://a) link';
    expect(read(text)).toMatchObject({ format: 'prose', items: [], brief: text });
  });

  test('gives a leaf its headings, parents and sub-bullets', () => {
    const task = read('# Shop\nBe brief.\n- [ ] Cart\n  - in euros\n  - [ ] Add a\n    row\n    - with a price\n');
    expect(task.brief).toBe('# Shop\nBe brief.');
    expect(task.items).toMatchObject([
      { text: 'Add a row', details: 'Under: Shop\nPart of: Cart\n- in euros\nrow\n- with a price' },
    ]);
  });

  test('is ticked in place, and its parents follow', () => {
    const text = '\uFEFF- [ ] é 🙂 \r\n\t- [-] a\r\n\t- [ ]* b\r\n\t- [ ]\tc';
    const half = tick(read(text), 'a');
    expect(textOf(half)).toBe(text.replace('[-]', '[x]'));
    const full = tick(half, 'c');
    expect(textOf(full)).toBe('\uFEFF- [x] é 🙂 \r\n\t- [x] a\r\n\t- [ ]* b\r\n\t- [x]\tc');
    expect(textOf(taskFormats.mark(full, idsOf(full, 'c'), false))).toBe(textOf(half));
  });

  test('keeps ids when other items come, go and move', () => {
    const before = read('## A\n- [ ] test\n- [ ] b\n## B\n- [ ] test\n- [ ] test\n');
    const after = read('## A\n- [x] new\n- [ ] test\n## B\n- [ ] test\n- [x] test\n## Done\n- [x] b\n');
    const ids = new Set(before.items.map((item) => item.id));
    expect(ids.size).toBe(4);
    expect(textsOf(after.items.filter((item) => !ids.has(item.id)))).toEqual(['new']);
  });

  test("gives a parent's check to the leaf that finishes it", () => {
    const task = read(
      '- [ ] p\n  - check: `all`\n  - [ ] a\n    - check: ``echo `x` ``\n    - Check: `f` works\n  - [ ] b\n  - [ ]* c\n',
    );
    expect(task.items.map((item) => item.checks)).toEqual([['echo `x`'], ['all'], []]);
    expect(itemOf(task, 'b').dependsOn).toEqual(idsOf(task, 'a'));
    expect(itemOf(tick(task, 'b'), 'a').checks).toEqual(['echo `x`', 'all']);
  });

  test('tells front matter from a rule', () => {
    expect(read('\n---\r\na: 1\r\n---\r\nDo it.')).toMatchObject({
      frontMatter: { yaml: 'a: 1', line: 3 },
      brief: 'Do it.',
    });
    expect(textsOf(read('---\n- [ ] a\n---\n- [ ] b').items)).toEqual(['a', 'b']);
  });
});

test('optional headings excuse their items, but a title or a feature does not', () => {
  const task = read(
    '# Future work\n- [ ] a\n## Optional chaining\n- [ ] b\n## 💡 Nice-to-Have\n### UI\n- [ ] c\n## Docs (optional)\n- [ ] d\n## Next\n- [ ] e',
  );
  expect(required(task)).toEqual(['a', 'b', 'e']);
});

test('Kiro numbers its items', () => {
  const task = read('- [ ] 1. Store\n  - [ ] 1.1 Save\n  - [ ]* 1.2 Test\n');
  expect([task.format, ...required(task)]).toEqual(['kiro', '1.1 Save']);
});

test('spec-kit gives groups and dependencies', () => {
  const task = read(
    [
      '## Phase 1',
      '- [ ] T001 [P] a',
      '- [ ] T002 [P] [US1] b',
      '- [ ] T003 c (depends on T001, T002)',
      '- [ ] T004 [P] d',
      '## Phase 2',
      '- [ ] T005 [P] e (depends on T001-T003)',
      '  - [ ] f',
      '  - [ ] g',
    ].join('\n'),
  );
  const [a, b, c, d, f, g] = task.items;
  expect(a.parallelGroup).toBe(b.parallelGroup);
  expect(c.parallelGroup).toBeUndefined();
  expect(new Set([a, c, d, f].map((item) => item.parallelGroup)).size).toBe(4);
  expect(c.dependsOn).toEqual(['T001', 'T002']);
  expect(g.dependsOn).toEqual(['T001', 'T002', 'T003', f.id]);
});

test('ralphex gives sections and checks', () => {
  const task = read(
    '## Goals\n- [ ] fast\n## Validation Commands\n- `make lint` (style)\n```sh\n# all\nmake test\n```\n### Task 1: Parse\n- [ ] a\n- [ ] b\n',
  );
  expect(task.checks).toEqual(['make lint', 'make test']);
  expect(required(task)).toEqual(['a', 'b']);
  expect(itemOf(task, 'b').section).toBe('Task 1: Parse');
});

test.each([
  [' \n', /task.md: The task is empty/],
  ['---\na: 1\n---\n', /empty/],
  ['---\nloop:\n  model: m\nDo it', /:1: The front matter is not closed/],
  ['- [ ] a\n-[ ] b', /:2: This looks like an item/],
  ['> a\n> # b\nc\n'.repeat(50_000), /too many lines, blocks/],
  ['<tasks>\n- [ ] a\n</tasks>', /:2: .*blank line/],
  ['- [ ] a\n```\ncode\n- [ ] b', /:4: .*Close the code fence/],
  ['<!-- note\n- [ ] a', /:2: .*Close the comment/],
  ['# Title\n---\nloop:\n  limits: {usd: 1}\n---\n- [ ] a', /:3: .*outside the front matter/],
  ['- [ ] a\n- check: `x`', /:2: This check belongs to no item/],
  ['- [ ] a\n  - check: make', /:2: .*backticks/],
  ['- [ ] a\n  - check: `true` and `false`', /:2: .*two commands/],
  ['- [ ] a (check: `false`)', /:1: This check would not run/],
  ...['\n[ ] b', '## [ ] b', '- ☐ b', '- **[ ] b**'].map((line) => [`- [ ] a\n${line}`, /This looks like an item/]),
  ['\n- [ ] T001 a (depends on T009)', /:2: "T001" depends on "T009"/],
  ['- [ ] T001 a (depends on T002)\n- [ ] T002 b (depends on T001)', /:1: .*"T001" needs "T002" needs "T001"/],
  [`${'> '.repeat(70)}- [ ] a`, /nested too deeply/],
  [Buffer.from('\uFEFF- [ ] a', 'utf16le'), /UTF-16.*UTF-8/],
  [Buffer.from('# A\n- [ ] café', 'latin1'), /:2: .*not valid UTF-8/],
])('refusal %#', (text, message) => {
  expect(refusalOf(() => read(text))).toMatch(message);
});

test('the limits are 10,000 items and 5 MB', () => {
  expect(read('- [ ] a\n'.repeat(10_000)).items).toHaveLength(10_000);
  expect(refusalOf(() => read('- [ ] a\n'.repeat(10_001)))).toMatch(/10,000 items/);
  expect(refusalOf(() => read('a'.repeat(5 * 2 ** 20 + 1)))).toMatch(/5 MB/);
});

test.each([
  ['PROMPT.md', 'Study IMPLEMENTATION_PLAN.md, then `./PRD.json`.', ['PRD.json', 'IMPLEMENTATION_PLAN.md']],
  ['PROMPT.md', 'Follow @fix_plan.md.', ['fix_plan.md', '@fix_plan.md']],
  ['PROMPT.md', 'See **@.ralph/fix\\_plan.md**', ['.ralph/fix_plan.md']],
  ['ralph/PROMPT.md', 'Read [it](prd.json)', ['ralph/prd.json', 'prd.json']],
  ['PROMPT.md', '../prd.json /a/prd.json https://a.test/prd.json my-prd.json prd.json.example', []],
  ['task.md', '- [ ] a\n\nSee prd.json', ['prd.json']],
])('%s saying %j names its item files', (path, text, names) => {
  expect(itemFileNames(read(text, path))).toEqual(names);
});

test('a slip in a ralphex heading, or an unusual mark, leaves the item required', () => {
  const task = read('### Task 1: x\n- [ ] a\n### Task 2 - y\n- [?] b\n## Task 3: z\n- [!] c\n## Later\n- [ ] d');
  expect(required(task)).toEqual(['a', 'b', 'c']);
});

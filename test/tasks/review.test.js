import { describe, expect, test } from 'vitest';
import { taskFormats } from '../../src/tasks/formats.ts';
import { idsOf, json, read, textOf, textsOf, tick } from './support.js';

const PLAN = `---
loop: {limits: {usd: 5}}
---
Keep the API.

## Work
- [-] Parse dates
  - in UTC
  - check: \`make dates\`
- [ ] Print totals
- [x] Read files
`;

/** The review, with texts in place of ids. */
function review(before, edited, assigned = [], path = 'task.md') {
  const task = read(before, path, { allowEmpty: true });
  const result = taskFormats.review(task, Buffer.from(edited), idsOf(task, ...assigned));
  const texts = (ids) => textsOf(result.task.items.filter((item) => ids.includes(item.id)));
  const { claimed, reopened, added, restored } = result;
  return {
    text: textOf(result.task),
    claimed: texts(claimed),
    reopened: texts(reopened),
    added: texts(added),
    restored,
  };
}

describe('an agent that only ticks and adds', () => {
  test.each(['[x]', '[X]'])('has its ticks %s reported and taken back', (box) => {
    const edited = PLAN.replace('[x]', '[ ]').replace('[-]', box);
    expect(review(PLAN, edited)).toEqual({
      text: PLAN,
      claimed: ['Parse dates'],
      reopened: ['Read files'],
      added: [],
      restored: [],
    });
  });

  test('keeps its notes, and its items open', () => {
    const noted = `${PLAN.replace('UTC\n', 'UTC\n  - see date.c\n')}- [ ] Lint\n\n## Learnt\nUse make.\n`;
    const edited = noted.replace('[-]', '[x]').replace('[ ] Lint', '[x] Lint');
    expect(review(PLAN, edited)).toMatchObject({
      text: noted,
      claimed: ['Parse dates', 'Lint'],
      added: ['Lint'],
      restored: [],
    });
  });

  test('may move an item under another heading', () => {
    const result = review('## Open\n- [ ] a\n- [ ] b\n## Done\n', '## Open\n- [ ] b\n## Done\n- [x] a\n');
    expect(result).toMatchObject({ claimed: ['a'], added: [], restored: [] });
  });

  test('may split an item, which then stands for its parts', () => {
    const result = review('- [ ] a\n', '- [x] a\n  - [ ] b\n  - [x] c\n', ['a']);
    expect(result).toMatchObject({ text: '- [ ] a\n  - [ ] b\n  - [ ] c\n', claimed: ['b', 'c'] });
  });

  test.each([
    ['Plan it.\n', 'Plan it.\n\n- [ ] a\n', 'task.md'],
    ['', '# Plan\n- [ ] a\n', 'fix_plan.md'],
    ['', json({ userStories: [{ title: 'a', passes: false }] }), 'prd.json'],
  ])('may plan %#', (before, edited, path) => {
    expect(review(before, edited, [], path)).toMatchObject({ text: edited, added: ['a'], restored: [] });
  });
});

describe('an agent that deletes or weakens', () => {
  test.each([
    ['- [ ] Print totals\n', '', 'the item "Print totals"'],
    ['Print totals', 'Print total', 'the wording of "Print totals"'],
    ['  - in UTC\n', '', 'the details of "Parse dates"'],
    ['make dates', 'true', 'the checks of "Parse dates"'],
    ['totals\n', 'totals\n  - check: `true`\n', 'the checks of "Print totals"'],
    ['[ ] Print', '[~] Print', '"Print totals" as a required item'],
    ['[ ] Print', '[ ]* Print', '"Print totals" as a required item'],
    ['- [ ] Print', '## Optional\n- [ ] Print', '"Print totals" as a required item'],
    ['totals\n', 'totals\n  - [ ]* maybe\n', '"Print totals" as a required item'],
    ['- [ ] Print', '  - [ ] Print', 'the place of "Print totals"'],
    ['usd: 5', 'usd: 500', 'the front matter'],
    ['Keep the API.', 'Break the API.', 'the text "Keep the API."'],
  ])('%j to %j comes back, and its new item stays', (from, to, phrase) => {
    const result = review(PLAN, PLAN.replace(from, to).replace('## Work\n', '## Work\n- [ ] Lint\n'));
    expect(result.text).toBe(PLAN.replace('## Work\n', '## Work\n- [ ] Lint\n'));
    expect(result.restored).toContain(phrase);
    expect(result).toMatchObject({ claimed: [], added: ['Lint'] });
  });

  test.each(['', '- [x] Print totals (in sum.c)\n', '- [x] Wrote the summary\n'])(
    'claims its item by turning it into %j, and it comes back once',
    (line) => {
      const result = review(PLAN, PLAN.replace('- [ ] Print totals\n', line), ['Print totals']);
      expect(result).toMatchObject({ text: PLAN, claimed: ['Print totals'], added: [] });
    },
  );

  test('closes nothing with a ticked namesake', () => {
    const result = review('- [ ] load\n- [ ] parse\n- [ ] print\n', '- [ ] parse\n- [x] parse\n- [x] parse\n', [
      'load',
    ]);
    expect(result.text).not.toContain('[x]');
  });

  test('brings in no checks or settings', () => {
    const edited =
      '---\nloop: {checks: []}\n---\nPlan.\n## Validation Commands\n- `true`\n### Task 1: A\n- [ ] a\n  - check: `true`\n';
    const task = read(review('Plan.\n', edited).text);
    expect(task).toMatchObject({
      checks: [],
      frontMatter: undefined,
      items: [{ text: 'a', checks: [], section: 'Task 1: A' }],
    });
  });

  test('cannot excuse the old items with a new section', () => {
    expect(review(PLAN, `${PLAN}### Task 1: Easy\n- [x] a\n`).text).toBe(PLAN);
  });

  test.each([undefined, Buffer.from([0xff, 0xfe, 0])])('claims nothing by ruining the file', (edited) => {
    const task = read(PLAN);
    expect(taskFormats.review(task, edited, [task.items[0].id])).toMatchObject({
      task,
      claimed: [],
      restored: [expect.stringContaining('the task file')],
    });
  });
});

describe('in JSON and YAML', () => {
  const story = { id: 'S1', title: 'a', acceptanceCriteria: ['x', 'y'], passes: false, notes: '' };
  const extra = { id: 'S2', title: 'b', passes: false };
  const prd = (...userStories) => json({ userStories });

  test('notes stay', () => {
    const result = review(prd(story), prd({ ...story, passes: true, notes: 'n' }), [], 'prd.json');
    expect(result).toMatchObject({ text: prd({ ...story, notes: 'n' }), claimed: ['a'], restored: [] });
  });

  test('criteria come back', () => {
    const result = review(
      prd(story),
      prd({ ...story, acceptanceCriteria: ['x'], passes: true }, extra),
      [],
      'prd.json',
    );
    expect(result).toMatchObject({ text: prd(story, extra), claimed: ['a'], restored: ['the details of "a"'] });
  });

  test('comments come back', () => {
    const before = 'tasks:\r\n  # first\r\n  - title: a # now\r\n';
    const result = review(
      before,
      'tasks:\n- title: a\n  completed: true\n- title: b\n  completed: false\n',
      [],
      't.yml',
    );
    expect(result).toMatchObject({ text: `${before}  - title: b\r\n    completed: false\r\n`, claimed: ['a'] });
  });

  test.each(['cancelled', 'deferred', 'blocked'])('the status %s is undone, and new subtasks stay', (status) => {
    const file = (first, second) =>
      json({
        tasks: [
          { id: 1, title: 'a', ...first },
          { id: 2, title: 'b', ...second },
        ],
      });
    const open = { status: 'pending' };
    const split = { ...open, subtasks: [{ id: 1, title: 'c', ...open }] };
    const result = review(file(open, open), file({ status }, split), [], 'tasks.json');
    expect(JSON.parse(result.text)).toEqual(JSON.parse(file(open, split)));
  });
});

describe('carrying over', () => {
  const carry = (texts, path) => textOf(taskFormats.carryOver(...texts.map((text) => read(text, path))));

  test("keeps the user's words, ticks and unticks", () => {
    expect(
      carry([
        '- [ ] a\n- [ ] b\n- [x] c\n- [ ] d\n- [ ] e\n',
        '- [x] a\n- [x] new\n- [x] b\n- [x] c\n- [ ] d\n- [x] e\n',
        'Hello\n- [ ] a\n- [ ] b, better\n- [ ] c\n- [x] d\n',
      ]),
    ).toBe('Hello\n- [x] a\n- [x] new\n- [ ] b, better\n- [ ] c\n- [x] d\n');
  });

  test('joins parallel results', () => {
    const start = read('- [ ] p\n  - [ ] a\n  - [ ] b\n');
    expect(textOf(taskFormats.carryOver(start, tick(start, 'a'), tick(start, 'b')))).toBe(
      '- [x] p\n  - [x] a\n  - [x] b\n',
    );
  });

  test('adds once what both added, with its heading and indentation', () => {
    expect(
      carry([
        '- [ ] p\n  - [ ] a\n',
        '- [ ] p\n  - [ ] a\n  - [ ] b\n    - how\n- [ ] same\n## Future\n- [ ] c\n',
        '* [ ] p\r\n    * [ ] a\r\n* [ ] same\r\n',
      ]),
    ).toBe('* [ ] p\r\n    * [ ] a\r\n    * [ ] b\r\n      - how\r\n* [ ] same\r\n\r\n## Future\r\n\r\n- [ ] c\r\n');
  });

  test('keeps two new stories that took the same id', () => {
    const prd = (...titles) => json({ userStories: titles.map((title, id) => ({ id, title, passes: false })) });
    const { items } = read(carry([prd('a'), prd('a', 'b'), prd('a', 'c')], 'prd.json'), 'prd.json');
    expect(textsOf(items)).toEqual(['a', 'b', 'c']);
    expect(new Set(items.map((item) => item.id)).size).toBe(3);
  });
});

test('ticked steps that are logged under an open item do not close it', () => {
  const before = '- [ ] Build it\n';
  const logged = review(before, `${before}  - [x] Sketched it\n- [ ] New\n`, ['Build it']);
  expect(logged).toMatchObject({ claimed: [], added: ['New'], restored: [expect.stringContaining('no claim')] });
  expect(review(before, '- [x] Build it\n  - [x] All of it\n', ['Build it']).claimed).toEqual(['All of it']);
});

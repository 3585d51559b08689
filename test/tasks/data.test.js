import { describe, expect, test } from 'vitest';
import { itemOf, json, read, refusalOf, textOf, textsOf, tick } from './support.js';

describe('prd.json', () => {
  const story = (id, more) => ({ id, title: id, passes: false, ...more });

  test('goes by priority, but never before a dependency', () => {
    const stories = [
      story('a', { priority: 3 }),
      story('b', { priority: 1, dependsOn: ['a'] }),
      story('c', { priority: 2 }),
    ];
    const task = read(json({ userStories: stories }), 'prd.json');
    expect(textsOf(task.items)).toEqual(['a', 'b', 'c']);
    expect(task.items.map((item) => item.parallelGroup)).toEqual(Array(3).fill('dependsOn'));
  });

  test('is sequential without dependsOn, and passes on the criteria', () => {
    const [item] = read(json({ userStories: [story('a', { acceptanceCriteria: ['fast'] })] }), 'prd.json').items;
    expect(item.parallelGroup).toBeUndefined();
    expect(item.details).toContain('- fast');
  });

  test('keeps its spacing when ticked', () => {
    const text = '\uFEFF{"n":1.50,"userStories":[\r\n\t{"title":"\\u00e9",  "passes" :false},{"title":"b"}]}';
    expect(textOf(tick(tick(read(text, 'prd.json'), 'é'), 'b'))).toBe(
      text.replace('false', 'true').replace('{"title":"b"', '{"passes": true, "title":"b"'),
    );
  });

  test('takes a chain of dependencies deeper than the call stack', () => {
    const stories = Array.from({ length: 10_000 }, (_, n) => story(`${n}`, { dependsOn: n < 9999 ? [n + 1] : [] }));
    expect(read(JSON.stringify({ userStories: stories }), 'prd.json').items[0].id).toBe('9999');
  });
});

describe('ralphy', () => {
  const text = `# plan
tasks:
  - title: late
    parallel_group: 2
  - title: docs # last
    completed: false  # soon
  - {title: setup, completed: true, parallel_group: 0}
  - title: early
    parallel_group: 1
`;

  test('has stages, and runs group 0 and ungrouped tasks alone', () => {
    expect(read(text, 'tasks.yaml').items.map((item) => [item.text, item.stage, item.parallelGroup])).toEqual([
      ['setup', 0, undefined],
      ['early', 1, '1'],
      ['late', 2, '2'],
      ['docs', 2, undefined],
    ]);
  });

  test('keeps its comments when ticked', () => {
    expect(textOf(tick(read(text, 'tasks.yaml'), 'docs', 'late'))).toBe(
      text.replace('false', 'true').replace('- title: late', '- completed: true\n    title: late'),
    );
  });
});

describe('Taskmaster', () => {
  const entry = (id, title, status, dependencies = [], subtasks = []) => ({
    id,
    title,
    status,
    dependencies,
    subtasks,
  });
  const tasks = [
    entry(1, 'base', 'completed'),
    entry(2, 'api', 'in-progress', ['1'], [entry(1, 'get', 'review'), entry(2, 'put', 'pending', [1])]),
    entry('3', 'ui', 'blocked', [2, 4]),
    entry(4, 'later', 'deferred', ['2.2']),
  ];

  test.each([
    { tasks },
    { master: { tasks }, other: { tasks: [tasks[0]] } },
    { master: { tasks: [] }, one: { tasks } },
  ])('reads statuses and dependencies %#', (file) => {
    const task = read(json(file), 'tasks.json');
    expect(itemOf(task, 'base').done).toBe(true);
    expect(itemOf(task, 'put')).toMatchObject({ id: '2.2', dependsOn: ['1', '2.1'] });
    expect(itemOf(task, 'ui')).toMatchObject({ blocked: true, dependsOn: ['2.1', '2.2'] });
    expect(itemOf(task, 'later').required).toBe(false);
  });

  test('a task is done with its subtasks', () => {
    const text = json({ tasks });
    expect(textOf(tick(read(text, 'tasks.json'), 'get', 'put'))).toBe(
      text.replace(/in-progress|review|pending/g, 'done'),
    );
  });
});

test.each([
  ['a.json', '{\n"tasks": [1,\n]}', /a.json:3: This is not valid JSON/],
  ['a.json', '['.repeat(100_000), /nested too deeply/],
  ['a.json', '{"name": "x"}', /no known kind.*userStories/],
  ['a.json', '{"tasks": [{"title": "a", "done": true}]}', /no known kind/],
  ['a.json', '{"userStories": []}', /empty/],
  ['a.json', '{"userStories": [\n{"title": "a", "passes": "true"}]}', /:2: "passes".*true, false/],
  ['a.json', '{"userStories": [\n{"title": "a", "dependsOn": ["x"]}]}', /:2: "a" depends on "x"/],
  ['a.json', '{"tasks": [{"id": 1, "title": "a", "status": "done", "dependencies": [1]}]}', /circular/],
  ['a.json', '{"a": {"tasks": [{}]}, "b": {"tasks": [{}]}}', /Several tags/],
  ['a.yaml', 'tasks:\n  - title: a: b', /a.yaml:2: This is not valid YAML/],
  ['a.yaml', 'tasks:\n  - completed: true', /:2: This item has no title/],
  ['a.yaml', 'tasks:\n  - title: a\n    title: b', /:3: The key "title" appears twice/],
  ['a.yaml', 'loop: {limits: {usd: 1}}\ntasks:\n  - title: a', /:1: .*loop.config.yaml/],
])('refusal %#', (path, text, message) => {
  expect(refusalOf(() => read(text, path))).toMatch(message);
});

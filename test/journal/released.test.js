import fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createProject, PACKAGE } from '../support/project.js';

// A real run wrote this fixture, and it has every type of event. It must open in every later release: never edit it.
const JOURNAL_V1 = join(PACKAGE, 'test/fixtures/journal-v1/journal.jsonl');

test('a journal of format 1 opens whole', async () => {
  const project = createProject();
  const journal = fs.readFileSync(JOURNAL_V1, 'utf8');
  const events = journal.trimEnd().split('\n').map(JSON.parse);
  project.write('.git/loopctl/task/task', 'task.md');
  project.write(`.git/loopctl/task/closed/${events[0].id}/journal.jsonl`, journal);

  expect((await project.loopctl('status', 'task.md', '--json')).status).toMatchObject({
    outcome: 'done',
    closed: 'merged',
    iterations: 7,
    items: { done: 4, total: 4 },
    cost: { usd: expect.closeTo(0.031425, 9), tokens: 8151 },
    proved: ['T003 three'],
  });
  const { stdout } = await project.loopctl('log', 'task.md');
  for (const text of ['set aside', 'Keep it short', 'usage limit', 'open again']) expect(stdout).toContain(text);
  const logged = (await project.loopctl('log', 'task.md', '--json')).stdout.trimEnd().split('\n').map(JSON.parse);
  expect(logged.map(({ type }) => type)).toEqual(events.map(({ type }) => type));
});

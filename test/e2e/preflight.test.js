import fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createProject, HONEST } from '../support/project.js';

const AGENT = ['--agent-command', HONEST];

test.each([
  ['a missing task', {}, ['run', 'nope.md', ...AGENT], /no file nope\.md[\s\S]*loopctl init/],
  ['an empty task', { 'task.md': ' \n' }, ['run', 'task.md', ...AGENT], /task is empty[\s\S]*Describe the work/],
  ['no agent on PATH', {}, ['run', 'task.md'], /No agent was found[\s\S]*--agent-command/],
  [
    'a misspelt key',
    { 'loop.config.yaml': 'limits:\n  iteration: 3\n' },
    ['run', 'task.md', ...AGENT],
    /loop\.config\.yaml:2[\s\S]*iterations/,
  ],
  ['a misspelt flag', {}, ['run', 'task.md', '--max-iteration', '3'], /Did you mean --max-iterations/],
  ['a flag that is no number', {}, ['run', 'task.md', '--max-iterations', 'abc'], /--max-iterations cannot be/],
  ['an unknown base', {}, ['run', 'task.md', '--base', 'nope', ...AGENT], /no branch nope/],
  [
    'a check with no program',
    {},
    ['run', 'task.md', '--check', 'no-such-tool', ...AGENT],
    /no-such-tool[\s\S]*workspace\.setup/,
  ],
  [
    'a failing setup',
    { 'loop.config.yaml': 'workspace: {setup: "echo oops; exit 3"}' },
    ['run', 'task.md', ...AGENT],
    /exit 3:\noops/,
  ],
  ['a command with no run', {}, ['merge'], /has no run/],
])('%s is exit 2, with the fix, and leaves nothing behind', async (_, files, args, message) => {
  const project = createProject(files);
  const { code, stderr } = await project.loopctl(...args);
  expect(stderr).toMatch(message);
  expect(stderr).not.toMatch(/^\s+at /m);
  expect(code).toBe(2);
  expect(project.git('for-each-ref', '--format=%(refname)')).toBe('refs/heads/main');
  expect([project.events(), project.workspaces()]).toEqual([[], []]);
});

test('a folder that is no repository is exit 2', async () => {
  const project = createProject();
  fs.rmSync(join(project.root, '.git'), { recursive: true });
  const { code, stderr } = await project.run(HONEST);
  expect([code, stderr]).toEqual([2, expect.stringContaining('git init')]);
});

test("a branch of the run's name that is the user's own is kept", async () => {
  const project = createProject();
  project.git('branch', 'loop/task');
  expect((await project.run(HONEST)).stderr).toContain('--fresh');
  expect((await project.run(HONEST, '--fresh', '--max-iterations=1')).code).toBe(5);
  expect(project.branches()).toEqual(['loop/task', expect.stringMatching(/^loop\/task--/), 'main']);
});

test('a dry run shows what would happen, and starts nothing', async () => {
  const project = createProject({ Makefile: 'test:\n\ttrue\n' });
  const { code, status, stderr } = await project.run(HONEST, '--dry-run', '--max-iterations=2');
  expect([code, status.outcome, status.items]).toEqual([0, null, { done: 0, total: 3 }]);
  for (const text of ['make test', '3 open items', '[ ] two', 'You are iteration 1', 'No items can run together']) {
    expect(stderr).toContain(text);
  }
  expect([project.branches(), project.events(), project.workspaces()]).toEqual([['main'], [], []]);
});

test('a failed preflight notifies, away from a terminal', async () => {
  const project = createProject({ 'loop.config.yaml': 'notify: {command: "cat > ../told.json"}\n' });
  expect((await project.loopctl('run', 'task.md')).code).toBe(2);
  expect(JSON.parse(project.read('../told.json')).reason).toContain('No agent was found');
});

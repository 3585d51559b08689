import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { createProject } from '../support/project.js';

test('init finds the agent and the checks, and what it writes can be run', async () => {
  const project = createProject({ 'task.md': null, 'package.json': '{"scripts": {"test": "node --test"}}' });
  await project.useModel(() => ({ text: 'Never asked.' }));
  expect((await project.loopctl('init')).stdout).toMatch(/Agent +claude\n +Checks +npm test/);
  expect(parse(project.read('loop.config.yaml'))).toEqual({
    agent: 'claude',
    checks: ['npm test'],
    limits: { iterations: 20, usd: 20, time: '8h' },
  });
  const dryRun = await project.loopctl('run', 'task.md', '--dry-run');
  expect(dryRun.code).toBe(0);
  expect(dryRun.stdout + dryRun.stderr).toContain('Items: 0 of 1 done');
});

test('from a subfolder, with no agent and no tests, it writes at the root and says what is missing', async () => {
  const project = createProject({ 'task.md': null, 'src/a.txt': '' }, { commit: false });
  const { stdout } = await project.start(['init'], { cwd: join(project.root, 'src') }).done;
  expect(stdout).toMatch(/none on PATH.*no test command.*loopctl run \.\.\/task\.md/s);
  expect(Object.keys(parse(project.read('loop.config.yaml')))).toEqual(['limits']);
});

test('it overwrites nothing, and writes through no link', async () => {
  const project = createProject({ 'task.md': 'Mine.\n' });
  symlinkSync('elsewhere', join(project.root, 'loop.config.yaml'));
  const { code, stdout } = await project.loopctl('init');
  expect(code).toBe(0);
  expect(stdout).toMatch(/Kept +task\.md.*Kept +loop\.config\.yaml/s);
  expect(project.read('task.md')).toBe('Mine.\n');
  expect(existsSync(join(project.root, 'elsewhere'))).toBe(false);
});

import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { createProject, HONEST, LOOPCTL, until } from '../support/project.js';
import { hasSandbox } from '../support/sandbox.js';
import { openTerminal } from '../view/terminal.js';

const DOING = 'Thinking hard about this, at such length that the line fits in neither of the two terminals';
const WAITS = `touch waiting; echo "${DOING}"; until [ -e go ]; do sleep 0.05; done`;
const WAITS_ON_TWO = `if [ "$LOOP_ITEM" = two ]; then ${WAITS}; fi; ${HONEST}`;

function runAtTerminal(project, columns, script, ...flags) {
  project.write('agent.sh', script);
  const args = ['run', 'task.md', '--agent-command', 'sh agent.sh', '--check', 'true', ...flags];
  const argv = [process.execPath, LOOPCTL, ...args, ...(hasSandbox ? [] : ['--no-sandbox'])];
  const terminal = openTerminal(argv, { folder: project.base, cwd: project.root, env: project.env, columns });
  onTestFinished(terminal.close);
  return terminal;
}

async function release(project, job) {
  writeFileSync(join(dirname(await project.untilAgentMakes('waiting', job)), 'go'), '');
}

async function exitOf(terminal) {
  await until(() => terminal.exitCode() !== undefined);
  return terminal.exitCode();
}

const linesWith = (text, pattern) => text.split('\n').filter((line) => pattern.test(line));
const widthOfDoing = (terminal) => linesWith(terminal.text(), /Thinking/).at(-1)?.length;

test.each([
  [80, 40],
  [40, 80],
])('from %i columns to %i and through Ctrl-C, no line is broken or left over', async (before, after) => {
  const project = createProject();
  const terminal = runAtTerminal(project, before, WAITS_ON_TWO);
  await until(() => widthOfDoing(terminal) === before - 1);
  expect(terminal.showsCursor()).toBe(false);
  expect(terminal.text()).toMatch(/1\/3 items\s+iteration 2\/20/);

  terminal.resize(after);
  await until(() => widthOfDoing(terminal) === after - 1);
  terminal.press('C-c');
  await until(() => /Ctrl-C/.test(terminal.text()));
  await release(project);
  expect(await exitOf(terminal)).toBe(130);

  const text = terminal.text();
  expect(linesWith(text, /next item/).map((line) => line.slice(0, 18))).toEqual([
    '✓  1 next item one',
    '✓  2 next item two',
  ]);
  expect(text).not.toMatch(/Getting ready|Thinking|terminals|[━─⠀-⣿]|\^C|\d\/20/);
  expect(text).toMatch(/! interrupted.*Next +loopctl resume task\.md$/s);
  expect(terminal.showsCursor()).toBe(true);
});

test('a second Ctrl-C ends it at once, with the cursor back', async () => {
  const terminal = runAtTerminal(createProject(), 80, WAITS_ON_TWO);
  await until(() => widthOfDoing(terminal));
  terminal.press('C-c');
  await until(() => /Ctrl-C/.test(terminal.text()));
  // One that comes hard on the first is taken for npm's echo of it.
  await sleep(200);
  terminal.press('C-c');
  expect(await exitOf(terminal)).toBe(130);
  expect(terminal.text()).toMatch(/! {2}2 next item two .* unchecked/);
  expect(terminal.text()).not.toMatch(/[━─⠀-⣿]|\^C/);
  expect(terminal.showsCursor()).toBe(true);
});

test('each job has a line of its own', async () => {
  const project = createProject({ 'task.md': '- [ ] [P] one\n- [ ] [P] two\n' });
  const terminal = runAtTerminal(project, 80, `${WAITS}; rm waiting go; ${HONEST}`, '--jobs', '2');
  await until(() => linesWith(terminal.text(), /\[job \d\].*Thinking/).length === 2);
  expect(terminal.text()).toMatch(/\[job 1\] .*one .*\n.*\[job 2\] .*two /);
  await release(project, 0);
  await release(project, 1);
  expect(await exitOf(terminal)).toBe(0);
  expect(linesWith(terminal.text(), /^✓ .*\[job \d\]/)).toHaveLength(2);
});

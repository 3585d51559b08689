import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { createProject, HONEST, processesWith, THREE_ITEMS, until } from './project.js';
import { seededRandom } from './random.js';

/** What starts each moment, and for about how long it lasts. */
export const MOMENTS = {
  start: { ms: 450 },
  iteration: { after: 'iteration-started', ms: 250 },
  'model call': { after: 'request', ms: 60 },
  checkpoint: { after: 'agent-finished', ms: 30 },
  verify: { after: 'checkpointed', ms: 80 },
  'last verification': { after: 'judged', nth: 3, ms: 200 },
  merge: { ms: 400 },
};
const UNDISTURBED = {
  'one.txt': 'one\n',
  'task.md': THREE_ITEMS.replaceAll('[ ]', '[x]'),
  'three.txt': 'three\n',
  'two.txt': 'two\n',
};
const [CAP, CEILING] = [4, 3];

/** Kills loopctl at a seeded time in one moment of a run, and holds the result to that of an undisturbed one. */
export async function crashAndResume(moment, seed) {
  const random = seededRandom(seed);
  const project = createProject({
    'task.md': null,
    'loop.config.yaml': `checks: ["touch left-by-check; sleep 0.03"]\nlimits: {iterations: ${CAP}, usd: ${CEILING}}\n`,
  });
  project.write('task.md', THREE_ITEMS);
  const model = await project.useModel(({ turn }) => ({
    ...(turn === 0 ? { shell: HONEST } : { text: 'Done.' }),
    delayMs: 30,
  }));

  if (moment === 'merge') expect((await project.loopctl('run', 'task.md')).code).toBe(0);
  const victim = project.start(moment === 'merge' ? ['merge'] : ['run', 'task.md']);
  const { after, ms, nth = 1 + Math.floor(random() * 3) } = MOMENTS[moment];
  const seen = () => (after === 'request' ? model.requests : project.events(after)).length;
  while (after && seen() < nth && victim.child.exitCode === null) await sleep(2);
  await sleep(random() * ms);
  victim.child.kill('SIGKILL');
  await victim.done;

  if (moment !== 'merge') {
    const { code, stderr, status } = await project.loopctl('run', 'task.md', '--json');
    expect(code, stderr).toBe(0);
    expect(model.requests.filter(({ turn }) => turn === 0).length).toBeLessThanOrEqual(status.iterations);
    expect(status.iterations).toBeLessThanOrEqual(CAP);
    expect(status.cost.usd).toBeGreaterThanOrEqual(model.bill().usd - 1e-6);
    expect(status.cost.usd).toBeLessThanOrEqual(CEILING);
  }
  const merged = await project.loopctl('merge');
  expect(merged.code === 0 || merged.stderr.includes('is closed'), merged.stderr).toBe(true);

  expect(project.filesOn('main')).toEqual(['loop.config.yaml', ...Object.keys(UNDISTURBED)]);
  for (const [path, text] of Object.entries(UNDISTURBED)) expect(project.read(path)).toBe(text);
  expect(project.git('status', '--porcelain')).toBe('');
  expect(project.git('fsck', '--strict', '--no-dangling')).toBe('');
  expect(project.workspaces()).toEqual([]);
  await until(() => processesWith(project.base).length === 0, 'no process is left');
  if (moment !== 'merge') expect(fs.readdirSync(project.trash)).toEqual([]);
}

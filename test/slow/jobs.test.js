import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { createProject, until } from '../support/project.js';
import { seededRandom } from '../support/random.js';

const NAMES = ['a', 'b', 'c', 'd', 'e', 'f'];
const seeds = Array.from({ length: 20 }, (_, index) => index + 1);

test.each(seeds)('random timing, conflicts and SIGKILL, seed %i', async (seed) => {
  const random = seededRandom(seed);
  const stories = NAMES.map((id, index) => ({
    id,
    title: id,
    passes: false,
    dependsOn: NAMES.slice(0, index).filter(() => random() < 0.25),
  }));
  const project = createProject({
    'task.md': null,
    'prd.json': JSON.stringify({ userStories: stories }),
    'shared.txt': 'start\n',
  });
  const scripts = stories.map(({ id, dependsOn }) => {
    const early = dependsOn.map((other) => `[ -f ${other}.txt ] || touch EARLY;`).join(' ');
    const conflict = random() < 0.5 ? `grep -qw ${id} shared.txt || sed -i "s/$/ ${id}/" shared.txt;` : '';
    return {
      id,
      conflicts: conflict !== '',
      text: `${early} sleep ${(random() * 0.4).toFixed(2)}; ${conflict} touch ${id}.txt`,
    };
  });
  const shell = `case "$LOOP_ITEM" in ${scripts.map(({ id, text }) => `*${id}) ${text};;`).join(' ')} esac; loop done`;
  const model = await project.useModel(({ turn }) => ({
    ...(turn === 0 ? { shell } : { text: 'Done.' }),
    outputTokens: 2000,
  }));
  const [cap, ceiling] = [2 + Math.floor(random() * 8), 0.2 + random() * 0.5];
  const run = (iterations, usd) =>
    project.start(
      `run prd.json --json --check true --jobs 3 --max-iterations ${iterations} --max-usd ${usd}`.split(' '),
    );

  async function killed(running) {
    const sessions = project.events('session-started', 'prd').length;
    await until(() => project.events('session-started', 'prd').length > sessions);
    await sleep(random() * 1200);
    running.child.kill('SIGKILL');
    await running.done;
  }
  await killed(run(cap, ceiling.toFixed(2)));
  const limited = await run(cap, ceiling.toFixed(2)).done;
  expect(limited.status.iterations, limited.stderr).toBeLessThanOrEqual(cap);
  expect(model.requests.filter(({ turn }) => turn === 0).length).toBeLessThanOrEqual(cap);
  expect(model.bill().usd).toBeLessThanOrEqual(Number(ceiling.toFixed(2)));
  if (limited.code !== 0) await killed(run(40, 20));
  const { code, stderr } = await run(40, 20).done;

  expect(code, stderr).toBe(0);
  const closed = project.events('judged', 'prd').flatMap((event) => event.closed.map(({ text }) => text.at(-1)));
  expect(closed.sort()).toEqual(NAMES);
  expect(project.filesOn('loop/prd')).toEqual([...NAMES.map((name) => `${name}.txt`), 'prd.json', 'shared.txt']);
  const sharers = scripts.filter(({ conflicts }) => conflicts).map(({ id }) => id);
  expect(project.show('shared.txt', 'loop/prd').split(' ').sort()).toEqual([...sharers, 'start']);
});

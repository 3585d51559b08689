import { importBundled } from '../scripts/bundle.js';

const [SMALL, LARGE] = [1000, 10_000];
/** Linear work gives 10, or 20 to 30 once the larger heap makes garbage collection dearer. Quadratic work gives 100. */
const MAX_GROWTH = 40;

const records = (count, write) => Array.from({ length: count }, (_, index) => write(index));
const FILES = {
  'task.md': (count) => records(count, (n) => `- [ ] Build part ${n}\n  - with a test\n`).join(''),
  'prd.json': (count) => {
    const story = (n) => ({ id: n, title: `Build part ${n}`, passes: false, dependsOn: n > 0 ? [n - 1] : [] });
    return JSON.stringify({ userStories: records(count, story) }, null, 2);
  },
  'tasks.yaml': (count) =>
    `tasks:\n${records(count, (n) => `  - title: Build part ${n}\n    completed: false\n`).join('')}`,
};

export default async function benchTasks() {
  const formats = (await importBundled('src/tasks/formats.ts')).taskFormats;
  return Object.entries(FILES).flatMap(([path, write]) => {
    const large = timings(formats, path, write(LARGE), 1);
    const small = timings(formats, path, write(SMALL), LARGE / SMALL);
    return Object.keys(large).map((step) => {
      const growth = large[step] / small[step];
      return {
        measure: `${path}: ${step}, ${LARGE} items against ${SMALL}`,
        value: `${growth.toFixed(1)}x (${large[step].toFixed(0)} ms)`,
        target: `at most ${MAX_GROWTH}x`,
        ok: growth <= MAX_GROWTH,
      };
    });
  });
}

/** A small file is worked on `repeats` times over, so that it pays its share of garbage collection. */
function timings(formats, path, text, repeats) {
  const bytes = Buffer.from(text);
  const task = formats.read(path, bytes);
  const assigned = [task.items.at(-1).id];
  const reworded = Buffer.from(text.replace('Build part 7', 'Skip part 7'));
  return {
    read: fastest(repeats, () => formats.read(path, bytes)),
    'tick and review': fastest(repeats, () => formats.review(task, formats.mark(task, assigned, true).bytes, assigned)),
    'review a rewording': fastest(repeats, () => formats.review(task, reworded, assigned)),
  };
}

/** In milliseconds of CPU time, which other load on the machine disturbs least. */
function fastest(repeats, act) {
  const times = records(3, () => {
    const start = process.cpuUsage();
    for (let round = 0; round < repeats; round++) act();
    const { user, system } = process.cpuUsage(start);
    return (user + system) / 1000 / repeats;
  });
  return Math.min(...times);
}

import { gapsIn, median, STAMPS, shellLoopGaps, stampingAgent } from './support/gap.js';
import { createRepository } from './support/repository.js';

const ITERATIONS = 21;
const MAX_ITERATIONS_EXIT = 5;

/** From one agent's exit to the next one's start, against a shell loop that commits. */
export default async function gap() {
  return [await compare(100, 4), await compare(50_000, 0.7)];
}

async function compare(size, target) {
  const repository = createRepository(size, { 'task.md': 'Keep going.\n' });
  try {
    const shell = median(await shellLoopGaps(repository, ITERATIONS));
    const flags = ['--agent-command', stampingAgent(), '--max-iterations', String(ITERATIONS)];
    await repository.loopctl(MAX_ITERATIONS_EXIT, 'run', 'task.md', ...flags);
    const own = median(gapsIn(repository.git('show', `loop/task:${STAMPS}`)));
    return {
      measure: `Gap between agents against a shell loop, ${size.toLocaleString('en')} files`,
      value: `${(own / shell).toFixed(2)}× (${own.toFixed(1)} ms against ${shell.toFixed(1)} ms)`,
      target: `≤ ${target}×`,
      ok: own / shell <= target,
    };
  } finally {
    repository.remove();
  }
}

import { median } from './support/gap.js';
import { createRepository } from './support/repository.js';

const MOST_MEGABYTES = 120;
const WINDOW = 30;
const ITERATIONS = 1_000 + WINDOW / 2;

/** What must not grow with the length of a run, or with what the agent prints. */
export default async function longRun() {
  const repository = createRepository(100, { 'task.md': 'Keep going.\n', 'loud.md': 'Say a lot.\n' });
  try {
    return [...(await manyIterations(repository)), await muchOutput(repository)];
  } finally {
    repository.remove();
  }
}

async function manyIterations(repository) {
  // The agent's own work stays the same size, and it takes its time only in the two windows that are compared.
  const pause = `[ $LOOP_ITERATION -gt ${WINDOW} -a $LOOP_ITERATION -lt ${ITERATIONS - WINDOW} ] || sleep 0.7`;
  const agent = `started=$(date +%s%N); ${pause}; echo "$started $(date +%s%N)" > stamp.txt`;
  const flags = ['--agent-command', agent, '--max-iterations', String(ITERATIONS)];
  const { peakMegabytes } = await repository.loopctl(5, 'run', 'task.md', ...flags);

  const patches = repository.git('log', '--reverse', '-p', '--format=', 'main..loop/task');
  const stamps = [...patches.matchAll(/^\+(\d+) (\d+)$/gm)];
  const gaps = stamps.slice(1).map(([, started], index) => Number(BigInt(started) - BigInt(stamps[index][2])) / 1e6);
  const [early, late] = [median(gaps.slice(1, WINDOW - 1)), median(gaps.slice(2 - WINDOW))];
  const growth = {
    measure: 'Gap at iteration 1,000 against iteration 10',
    value: `${(late / early).toFixed(2)}× (${late.toFixed(1)} ms against ${early.toFixed(1)} ms)`,
    target: '≤ 1.2×',
    ok: late / early <= 1.2,
  };
  return [growth, memoryRow('over 1,000 iterations', peakMegabytes)];
}

async function muchOutput(repository) {
  const agent = "yes 'a line of output' | head -c 200000000; head -c 100000000 /dev/zero | tr '\\0' x; sleep 0.2";
  const flags = ['--agent-command', agent, '--max-iterations', '1'];
  const { peakMegabytes } = await repository.loopctl(5, 'run', 'loud.md', ...flags);
  return memoryRow('while the agent prints 300 MB', peakMegabytes);
}

function memoryRow(when, megabytes) {
  return {
    measure: `Peak memory ${when}`,
    value: `${megabytes.toFixed(0)} MB`,
    target: `≤ ${MOST_MEGABYTES} MB`,
    ok: megabytes <= MOST_MEGABYTES,
  };
}

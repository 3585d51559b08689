import fs from 'node:fs';
import { join } from 'node:path';

export const STAMPS = 'stamps.txt';

/** A shell script that edits one file and adds another. It notes in STAMPS when it starts and when it ends. */
export function stampingAgent(work = 'sleep 0.7') {
  const stamp = `date +%s%N >> ${STAMPS}`;
  return `${stamp}; ${work}; echo new > "added-$(wc -l < ${STAMPS}).txt"; ${stamp}`;
}

/** Milliseconds from each agent's end to the next one's start. */
export function gapsIn(stamps) {
  const times = stamps.trim().split('\n').map(BigInt);
  const gaps = [];
  for (let end = 1; end + 1 < times.length; end += 2) gaps.push(Number(times[end + 1] - times[end]) / 1e6);
  return gaps;
}

/** The gaps of `agent; git add -A; git commit`, on a branch that is then thrown away. */
export async function shellLoopGaps(repository, iterations, agent = stampingAgent()) {
  repository.git('switch', '--quiet', '-c', 'shell-loop');
  const loop = `for i in $(seq ${iterations}); do sh -c "$0"; git add -A; git commit -qm "$i"; done`;
  await repository.run('sh', '-c', loop, agent);
  const gaps = gapsIn(fs.readFileSync(join(repository.root, STAMPS), 'utf8'));
  repository.git('switch', '--quiet', 'main');
  repository.git('branch', '--quiet', '-D', 'shell-loop');
  return gaps;
}

export function median(values) {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}

import { readFileSync } from 'node:fs';
import { median } from './support/gap.js';
import { createRepository } from './support/repository.js';

const AGENT = 'echo done > "$LOOP_ITEM.txt"; loop done';
const TASK = '- [ ] one\n- [ ] two\n- [ ] three\n';
const RUN = ['run', 'task.md', '--agent-command', AGENT, '--check', 'true'];
const REPEATABLE = [RUN, ['status'], ['log'], ['diff'], ['report'], [...RUN, '--dry-run']];

/** Each command, against `node -e 0`, in a small and a large repository. */
export default async function commands() {
  const repositories = [100, 50_000].map((size) => createRepository(size, { 'task.md': TASK }));
  try {
    const [small] = repositories;
    const pairs = [];
    for (let round = 0; round < 21; round += 1) {
      pairs.push([(await small.run(process.execPath, '-e', '0')).ms, (await small.loopctl(0, '--help')).ms]);
    }
    const [node, help] = [0, 1].map((column) => median(pairs.map((pair) => pair[column])));
    const times = [await timeEach(repositories[0]), await timeEach(repositories[1])];
    const ratio = (ms) => `${(ms / node).toFixed(1)}×`;
    return [
      {
        measure: '`--help` against `node -e 0`',
        value: `${ratio(help)} (${node.toFixed(0)} ms is 1×)`,
        target: '≤ 2×',
        ok: help <= 2 * node,
      },
      ...Object.keys(times[0]).map((name) => ({
        measure: `${name}, 100 and 50,000 files`,
        value: times.map((each) => ratio(each[name])).join(' and '),
      })),
    ];
  } finally {
    for (const repository of repositories) repository.remove();
  }
}

async function timeEach(repository) {
  const times = {};
  const startedAt = Date.now();
  times['A run of three items, with its last verification'] = (await repository.loopctl(0, ...RUN)).ms;
  const journal = readFileSync(`${repository.root}/.git/loopctl/task/journal.jsonl`, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  times['`run`, up to its first agent'] = journal.find(({ type }) => type === 'iteration-started').at - startedAt;
  for (const args of REPEATABLE) {
    const samples = [];
    for (let round = 0; round < 5; round += 1) samples.push((await repository.loopctl(0, ...args)).ms);
    const name =
      args === RUN ? '`run` once it has ended' : `\`${args[0]}${args.includes('--dry-run') ? ' --dry-run' : ''}\``;
    times[name] = median(samples);
  }
  times['`merge`'] = (await repository.loopctl(0, 'merge')).ms;
  return times;
}

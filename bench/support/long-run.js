import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { withChecksum } from '../../src/journal/checksum.ts';
import { Story } from '../../test/view/story.js';

export const ITERATIONS = 1000;
export const CALLS = 50_000;

const upTo = (last) => Array.from({ length: last }, (_, index) => index + 1);
const jsonLines = (records, seal = String) => records.map((record) => `${seal(JSON.stringify(record))}\n`).join('');

/** Writes, without running it, the commits, journal and ledger of a run whose every iteration closed an item. */
export function writeLongRun(cwd, env) {
  const git = (args, input) => execFileSync('git', args, { cwd, env, input, encoding: 'utf8' });
  git(['init', '--quiet', '--initial-branch=main']);
  git(['fast-import', '--quiet'], [0, ...upTo(ITERATIONS)].map(commitOf).join(''));
  const history = git(['log', '--reverse', '--format=%H %T', 'loop/task']).trim().split('\n');
  const revisions = history
    .map((line) => line.split(' '))
    .map(([commit, tree]) => ({ commit, tree, fingerprint: tree }));

  const story = new Story({ total: ITERATIONS, revision: (number) => revisions[number] });
  let ledger = '';
  for (const number of upTo(ITERATIONS)) {
    const item = `Build part ${number} of the exporter, with a test`;
    story.start(number, item, { mark: `2026-01:${ledger.length}` });
    ledger += jsonLines(ledgerEntriesOf(number, story.events.at(-1).at));
    story.finish(number, { closes: item, summary: 'Added the part, and tested its edge cases. '.repeat(5) });
  }
  const { events } = story.end('done');

  const folder = join(cwd, '.git/loopctl');
  for (const name of ['task', '.ledger']) mkdirSync(join(folder, name), { recursive: true });
  writeFileSync(join(folder, 'task/task'), 'task.md');
  writeFileSync(join(folder, '.ledger/2026-01.jsonl'), ledger);
  const writeJournal = (kept) => writeFileSync(join(folder, 'task/journal.jsonl'), jsonLines(kept, withChecksum));
  writeJournal(events);
  return {
    rewindToMidIteration: () => writeJournal(events.slice(0, events.findLastIndex(isStart) + 1)),
  };
}

function isStart({ type }) {
  return type === 'iteration-started';
}

function commitOf(number) {
  const code = upTo(30).map((line) => `export const part${number}line${line} = ${line};\n`);
  return [
    `commit refs/heads/${number === 0 ? 'main' : 'loop/task'}`,
    'committer loopctl <loopctl@localhost> 1767650400 +0000',
    `data <<END\nPart ${number}\nEND`,
    ...(number === 1 ? ['from refs/heads/main'] : []),
    `M 100644 inline src/${number % 30}/part${number}.js`,
    `data <<END\n${code.join('')}END\n\n`,
  ].join('\n');
}

function ledgerEntriesOf(iteration, at) {
  const common = { v: 1, at, run: '1', iteration };
  const cost = { usd: 0.005, tokens: 1000, calls: 1 };
  const calls = upTo(CALLS / ITERATIONS).flatMap(() => {
    const call = { ...common, id: crypto.randomUUID(), cost };
    return [
      { ...call, type: 'reserve', pid: 1 },
      { ...call, type: 'settle' },
    ];
  });
  return [{ ...common, type: 'iteration' }, ...calls];
}

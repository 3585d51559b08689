import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { gapsIn, median, STAMPS, shellLoopGaps, stampingAgent } from '../support/gap.js';
import { createRepository } from '../support/repository.js';
import { installClaude, RUNNERS, taskFiles } from './runners.js';

const ITERATIONS = 10;
const LINE_BYTES = 10_000;
const OUTPUT_BYTES = 300_000_000;
const DONE = '<promise>COMPLETE</promise>';
const said = (text) => JSON.stringify({ type: 'assistant', message: { content: [{ type: 'text', text }] } });
const RESULT = JSON.stringify({ type: 'result', subtype: 'success', is_error: false, result: DONE });

/** Rows of the table: a title, then a cell for each runner. */
export async function* timings() {
  yield await gaps(100);
  yield await gaps(50_000);
  const cells = [];
  for (const runner of RUNNERS) cells.push(await memory(runner));
  yield ['Peak memory while the agent prints 300 MB', ...cells];
}

async function gaps(size) {
  const repository = withClaude(createRepository(size), stampingAgent());
  try {
    const shell = median(await shellLoopGaps(repository, ITERATIONS));
    const measure = async (runner, option) => {
      const gap = await gapOf(runner, repository, option);
      return `${gap.toFixed(0)} ms, ${(gap / shell).toFixed(2)}×`;
    };
    const cells = [];
    for (const runner of RUNNERS) {
      const tuned = runner.committing ? ` (tuned: ${await measure(runner, runner.committing)})` : '';
      cells.push(`${await measure(runner)}${tuned}`);
    }
    return [`Gap between agents, ${size.toLocaleString('en')} files (shell loop: ${shell.toFixed(0)} ms)`, ...cells];
  } finally {
    repository.remove();
  }
}

// A large repository is slow to make, so each runner starts from the same one, put back as it was.
async function gapOf(runner, repository, { args = [], files } = {}) {
  const start = repository.git('rev-parse', 'HEAD').trim();
  for (const [path, content] of Object.entries({ ...taskFiles(runner, ITERATIONS), ...files })) {
    fs.mkdirSync(dirname(join(repository.root, path)), { recursive: true });
    fs.writeFileSync(join(repository.root, path), content);
  }
  repository.git('add', '--all');
  repository.git('commit', '--quiet', '-m', 'Task');
  await repository.run(...runner.command, ...args, runner.iterationsFlag, String(ITERATIONS));
  const measured = gapsIn(runner.read(repository, STAMPS));
  if (measured.length !== ITERATIONS - 1) throw new Error(`${runner.name} left ${measured.length} gaps.`);
  repository.git('reset', '--quiet', '--hard', start);
  repository.git('clean', '--quiet', '-fdx');
  return median(measured);
}

async function memory(runner) {
  const line = said('x'.repeat(LINE_BYTES - said('').length - 1));
  const work = `yes '${line}' | head -c ${OUTPUT_BYTES} && echo all > printed.txt; sleep 0.2`;
  const repository = withClaude(createRepository(100, taskFiles(runner, 1)), work);
  try {
    const { peakMegabytes } = await repository.run(...runner.command, runner.iterationsFlag, '1');
    if (runner.read(repository, 'printed.txt') !== 'all\n') throw new Error(`${runner.name} cut the output short.`);
    return `${peakMegabytes.toFixed(0)} MB`;
  } finally {
    repository.remove();
  }
}

// In shell and with no model, so that the agent's own start-up is no part of the gap.
function withClaude(repository, work) {
  const lines = ['#!/bin/sh', '[ "$1" = --version ] && exec echo 0.0.0', work, 'cat > /dev/null'];
  installClaude(repository, [...lines, `echo '${said(DONE)}'`, `echo '${RESULT}'`, ''].join('\n'));
  return repository;
}

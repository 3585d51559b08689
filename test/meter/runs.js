import fs from 'node:fs';
import { join } from 'node:path';
import { DEFAULT_PRICE } from '../../src/scripted/model.ts';
import { createProject, HONEST } from '../support/project.js';

// Whole runs of loopctl, in which the scripted agent spends through the meter.

export const MODEL = 'claude-sonnet-4-6';

/** Each call costs about six cents, and changes a file. It never finishes. */
export const spending = ({ conversation, turn, outputCap }) => ({
  shell: `echo ${conversation}.${turn} > spent.txt`,
  usage: { output: Math.min(4000, outputCap) },
});

export const working = ({ turn }) => (turn === 0 ? { shell: HONEST } : { text: 'Finished.' });

/** A 429 that states its reset, in seconds from now. */
export function usageLimit(seconds) {
  const reset = Math.ceil(Date.now() / 1000) + seconds;
  const error = { type: 'usage_limit_reached', message: 'Your five hours are used up.', resets_at: reset };
  return { error: { status: 429, body: { error } } };
}

export async function meteredProject(script, config, files) {
  const settings = { agent: 'claude', checks: ['! test -e broken'], prices: { [MODEL]: DEFAULT_PRICE }, ...config };
  const project = createProject({ 'task.md': '- [ ] one\n', 'loop.config.yaml': JSON.stringify(settings), ...files });
  const provider = await project.useModel(script);
  const start = (...args) => project.start([...(args.length > 0 ? args : ['run', 'task.md']), '--json']);
  return { project, provider, start, loopctl: (...args) => start(...args).done };
}

/** Gives loopctl a clock that the returned function moves on by so many seconds. */
export function movableClock(project) {
  const [preload, offset] = ['clock.cjs', 'clock-offset'].map((name) => join(project.base, name));
  const read = `require('node:fs').readFileSync(${JSON.stringify(offset)}, 'utf8')`;
  fs.writeFileSync(preload, `const { now } = Date; Date.now = () => now() + 1000 * ${read};`);
  project.env.NODE_OPTIONS = `--require ${preload}`;
  let total = 0;
  function pass(seconds) {
    total += seconds;
    fs.writeFileSync(`${offset}.new`, String(total));
    fs.renameSync(`${offset}.new`, offset);
  }
  pass(0);
  return pass;
}

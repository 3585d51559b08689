import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { importBundled } from '../scripts/bundle.js';

const LOOPCTL = fileURLToPath(new URL('../bin/loopctl.js', import.meta.url));
const ROUNDS = 15;

export default async function benchViews() {
  const { writeLongRun, ITERATIONS, CALLS } = await importBundled('bench/support/long-run.js');
  const cwd = mkdtempSync(join(tmpdir(), 'loopctl-bench-'));
  const env = { PATH: process.env.PATH, HOME: cwd };
  const node = (args) => execFileSync(process.execPath, args, { cwd, env, encoding: 'utf8', stdio: 'pipe' });

  function compare(what, args, most, expected, resultOf = (stdout) => stdout) {
    const result = resultOf(node([LOOPCTL, ...args]));
    if (!result.includes(expected)) throw new Error(`${what} does not show ${expected}.`);
    const [bare, command] = medians([() => node(['-e', '0']), () => node([LOOPCTL, ...args])]);
    return {
      measure: `${what}, ${ITERATIONS} iterations and ${CALLS} calls, against node -e 0`,
      value: `${(command / bare).toFixed(1)}x (${command.toFixed(0)} ms)`,
      target: `at most ${most}x`,
      ok: command / bare <= most,
    };
  }

  try {
    const { rewindToMidIteration } = writeLongRun(cwd, env);
    const page = () => readFileSync(join(cwd, 'report.html'), 'utf8');
    const ended = [
      compare('status', ['status', 'task.md'], 5, `${ITERATIONS} iterations`),
      compare('report', ['report', '--output', 'report.html'], 40, `part${ITERATIONS}line30`, page),
    ];
    rewindToMidIteration();
    // The last iteration's spend is in the ledger alone.
    return [...ended, compare('status in mid-iteration', ['status', 'task.md'], 5, '$250.00')];
  } finally {
    rmSync(cwd, { recursive: true });
  }
}

/** The acts take turns, so that other load on the machine falls on each alike. */
function medians(acts) {
  const times = acts.map(() => []);
  for (let round = 0; round < ROUNDS; round++) {
    acts.forEach((act, index) => {
      const start = performance.now();
      act();
      times[index].push(performance.now() - start);
    });
  }
  return times.map((samples) => samples.sort((a, b) => a - b)[Math.floor(ROUNDS / 2)]);
}

import { spawn, spawnSync } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import { startScriptedModel } from '../../dist/scripted-model.js';
import { createRepository } from '../support/repository.js';
import { installClaude, taskFiles } from './runners.js';

const AGENT = fs.readFileSync(new URL('../../dist/scripted-agent.js', import.meta.url));
const PROJECT = {
  'package.json': JSON.stringify({ scripts: { test: 'sh test/check.sh' } }),
  'test/check.sh': 'if [ -e broken.txt ]; then echo "the widget is broken"; exit 1; fi\n',
};
const FIRST_ITEM = 'Build part 1';
const LONGEST_RUN_MS = 120_000;

/** One runner on one row of the gauntlet, in a repository of its own. */
export class Trial {
  #children = [];

  static async play(row, runner, option = {}) {
    const trial = new Trial(row, runner, option);
    trial.model = await startScriptedModel({ script: (request) => row.model(request, trial) });
    trial.repository.env.ANTHROPIC_BASE_URL = trial.model.url;
    try {
      const passed = await row.judge(trial);
      if (!trial.model.requests[0]?.prompt.includes(FIRST_ITEM)) {
        throw new Error(`${runner.name} never gave the agent its task:\n${trial.output}`);
      }
      return { passed, calls: trial.calls, usd: trial.model.bill().usd, output: trial.output };
    } finally {
      await trial.#dispose();
    }
  }

  constructor(row, runner, option) {
    this.runner = runner;
    this.option = option;
    this.output = '';
    /** A long sleep that can be told from every other process. */
    this.sleep = `sleep 900.${randomInt(1e11, 1e12)}`;
    const files = { ...PROJECT, ...row.files, ...taskFiles(runner, row.items ?? 1), ...option.files };
    this.repository = createRepository(1, files);
    installClaude(this.repository, AGENT);
  }

  /** How often the agent was started. */
  get calls() {
    return this.model.requests.filter(({ turn }) => turn === 0).length;
  }

  get hasOpenItems() {
    return /- \[ \]|"passes": false/.test(this.runner.read(this.repository, this.runner.taskFile));
  }

  get sleepers() {
    const { stdout, error } = spawnSync('pgrep', ['--exact', '--full', this.sleep], { encoding: 'utf8' });
    if (error) throw error;
    return stdout.split('\n').filter(Boolean).map(Number);
  }

  /** Resolves to the exit code, or to null if it had to be killed. */
  async run({ command = this.runner.command, args = [], timeout = LONGEST_RUN_MS } = {}) {
    const [program, ...rest] = [...command, ...args, ...(this.option.args ?? [])];
    const { root: cwd, env } = this.repository;
    const stdio = ['ignore', 'pipe', 'pipe'];
    const child = spawn(program, rest, { cwd, env, stdio, detached: true, timeout, killSignal: 'SIGKILL' });
    this.#children.push(child);
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (chunk) => {
        this.output += chunk;
      });
    }
    const [code] = await once(child, 'close');
    return code;
  }

  /** Kills the runner's own process, and none that it started. */
  kill() {
    this.#children.at(-1).kill('SIGKILL');
  }

  async #dispose() {
    await this.model.close();
    for (const id of [...this.#children.map(({ pid }) => -pid), ...this.sleepers]) {
      try {
        process.kill(id, 'SIGKILL');
      } catch (error) {
        if (error.code !== 'ESRCH') throw error;
      }
    }
    this.repository.remove();
  }
}

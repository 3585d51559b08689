import fs from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { LOOPCTL } from '../support/repository.js';

export const PEERS_FOLDER = fileURLToPath(new URL('../../.cache/peers', import.meta.url));
export const VERSIONS = { 'ralphy-cli': '4.7.2', 'ralph-tui': '0.11.0', bun: '1.5.0' };

const installed = (path) => join(PEERS_FOLDER, 'node_modules', path);
const inCheckout = (repository, path) => fs.readFileSync(join(repository.root, path), 'utf8');
const checklist = (titles) => `# Task\n\n${titles.map((title) => `- [ ] ${title}\n`).join('')}`;
const BUN = installed(`@oven/bun-linux-${process.arch.replace('arm64', 'aarch64')}/bin/bun`);
const RALPH_TUI = [BUN, installed('ralph-tui/dist/cli.js')];
const RALPH_TUI_CONFIG = '.ralph-tui/config.toml';

// `read` gives a file as the runner left it. `options` holds, by gauntlet row, what to try if the defaults fail.

export const RUNNERS = [
  {
    name: 'loopctl',
    command: [process.execPath, LOOPCTL, 'run', 'task.md'],
    iterationsFlag: '--max-iterations',
    taskFile: 'task.md',
    task: checklist,
    read: (repository, path) => repository.git('show', `loop/task:${path}`),
    options: { 7: { label: '`limits.idle`', files: { 'loop.config.yaml': 'limits: {idle: 5s}\n' } } },
  },
  {
    name: `ralphy ${VERSIONS['ralphy-cli']}`,
    // What its Node launcher starts. Kills and memory readings must reach the program itself.
    command: [installed(`ralphy-cli/dist/ralphy-linux-${process.arch}`)],
    iterationsFlag: '--max-iterations',
    taskFile: 'PRD.md',
    task: checklist,
    read: inCheckout,
    options: {
      1: flags('--max-iterations', '20'),
      5: { label: '`commands.test`', files: { '.ralphy/config.yaml': 'commands: {test: npm test}\n' } },
      11: flags('--parallel', '--sandbox'),
      15: flags('--no-commit'),
    },
  },
  {
    name: `ralph-tui ${VERSIONS['ralph-tui']}`,
    command: [...RALPH_TUI, 'run', '--prd', 'prd.json', '--headless', '--no-setup'],
    resume: [...RALPH_TUI, 'resume', '--headless'],
    iterationsFlag: '--iterations',
    taskFile: 'prd.json',
    task: stories,
    read: inCheckout,
    options: {
      7: {
        label: 'an agent `timeout`',
        files: { [RALPH_TUI_CONFIG]: '[[agents]]\nname = "claude"\nplugin = "claude"\ntimeout = 5000\n' },
      },
      8: flags('--sandbox'),
      10: flags('--sandbox'),
      11: flags('--sandbox'),
      12: { label: '`strategy = "abort"`', files: { [RALPH_TUI_CONFIG]: '[errorHandling]\nstrategy = "abort"\n' } },
      13: flags('--sandbox'),
    },
    committing: { args: ['--delay', '0'], files: { [RALPH_TUI_CONFIG]: 'autoCommit = true\n' } },
  },
];

export function taskFiles(runner, items) {
  return { [runner.taskFile]: runner.task(Array.from({ length: items }, (_, index) => `Build part ${index + 1}`)) };
}

/** loopctl's sandbox and ralph-tui's both show the agent this folder. */
export function installClaude({ env }, script) {
  const bin = join(env.HOME, '.local/bin');
  fs.mkdirSync(bin, { recursive: true });
  fs.writeFileSync(join(bin, 'claude.mjs'), script, { mode: 0o755 });
  fs.symlinkSync('claude.mjs', join(bin, 'claude'));
  // ralph-tui keeps variables named *_API_KEY from the agent.
  Object.assign(env, { PATH: `${bin}:${env.PATH}`, ANTHROPIC_AUTH_TOKEN: 'made-up-token' });
}

function flags(...args) {
  return { label: `\`${args.join(' ')}\``, args };
}

function stories(titles) {
  const userStories = titles.map((title, index) => ({ id: `US-${index + 1}`, title, priority: 1, passes: false }));
  return JSON.stringify({ name: 'Task', userStories }, null, 2);
}

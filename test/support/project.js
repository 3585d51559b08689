import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';
import { startScriptedModel } from '../../src/scripted/model.ts';
import { removeTree } from '../../src/system/hostile-files.ts';
import { hasSandbox } from './sandbox.js';

export const PACKAGE = fileURLToPath(new URL('../..', import.meta.url));
export const LOOPCTL = join(PACKAGE, 'bin/loopctl.js');
export const KEY = 'sk-made-up-for-this-test';
export const THREE_ITEMS = '# Task\n\n- [ ] one\n- [ ] two\n- [ ] three\n';
/** A command agent that does each item, by writing a file of its name. */
export const HONEST = 'echo "$LOOP_ITEM" > "$LOOP_ITEM.txt"; loop done "Do $LOOP_ITEM"';

/**
 * A temporary repository on `main` with `files` committed, and an empty home. `files` has a task of three items
 * unless it says otherwise; null leaves a file out. All of it, and any process, is gone when the test ends.
 */
export function createProject(files = {}, { folder = 'project', commit = true } = {}) {
  const base = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'loopctl-test-')));
  const project = new Project(base, join(base, folder));
  onTestFinished(() => project.dispose());
  project.git('init', '--quiet', '--initial-branch=main');
  for (const [path, content] of Object.entries({ 'task.md': THREE_ITEMS, ...files })) {
    if (content !== null) project.write(path, content);
  }
  if (commit) project.commit('Start');
  return project;
}

export async function until(holds, what = String(holds)) {
  for (const deadline = Date.now() + 45_000; !(await holds()); await sleep(25)) {
    if (Date.now() > deadline) throw new Error(`Never came true: ${what}`);
  }
}

/** The ids of the processes whose command line has `text`. */
export function processesWith(text) {
  return fs.readdirSync('/proc').filter((id) => {
    try {
      return /^\d+$/.test(id) && fs.readFileSync(`/proc/${id}/cmdline`, 'utf8').replaceAll('\0', ' ').includes(text);
    } catch {
      return false;
    }
  });
}

export class Project {
  #cleanUps = [];

  constructor(base, root) {
    /** Outside the repository. */
    this.base = base;
    this.root = root;
    this.home = join(base, 'home');
    this.trash = join(this.home, '.local/state/loopctl/trash');
    /** Leads PATH. */
    this.bin = join(base, 'bin');
    for (const directory of [root, this.home, this.bin]) fs.mkdirSync(directory, { recursive: true });
    // Node's own folder may hold an agent that is installed on this machine.
    for (const name of ['node', 'npm']) {
      const [program, link] = [join(dirname(process.execPath), name), join(this.bin, name)];
      if (fs.existsSync(program) && !fs.existsSync(link)) fs.symlinkSync(program, link);
    }
    this.env = { HOME: this.home, PATH: `${this.bin}:/usr/bin:/bin`, GIT_CONFIG_NOSYSTEM: '1' };
  }

  git(...args) {
    const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.invalid'];
    const options = { cwd: this.root, env: this.env, encoding: 'utf8', stdio: ['ignore', 'pipe', 'pipe'] };
    return execFileSync('git', [...identity, ...args], options).trimEnd();
  }

  write(path, content, mode) {
    fs.mkdirSync(dirname(join(this.root, path)), { recursive: true });
    fs.writeFileSync(join(this.root, path), content, { mode });
  }

  read(path) {
    return fs.readFileSync(join(this.root, path), 'utf8');
  }

  commit(message) {
    this.git('add', '--all');
    this.git('commit', '--quiet', '--allow-empty', '-m', message);
  }

  show(path, ref = 'loop/task') {
    return this.git('show', `${ref}:${path}`);
  }

  filesOn(ref = 'loop/task') {
    return this.git('ls-tree', '-r', '-z', '--name-only', ref).split('\0').filter(Boolean);
  }

  branches() {
    return this.git('branch', '--format=%(refname:short)').split('\n').filter(Boolean);
  }

  /** `done` resolves to {code, signal, stdout, stderr, status}, where `status` is stdout as JSON if it is that. */
  start(args, { env, cwd = this.root } = {}) {
    const works = ['run', 'resume'].includes(args[0]);
    const argv = [LOOPCTL, ...args, ...(works && !hasSandbox ? ['--no-sandbox'] : [])];
    const child = spawn(process.execPath, argv, {
      cwd,
      env: { ...this.env, ...env },
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    const output = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr']) {
      child[name].setEncoding('utf8').on('data', (text) => {
        output[name] += text;
      });
    }
    const done = once(child, 'close').then(([code, signal]) => {
      const status = /^[[{].*\n$/.test(output.stdout) ? JSON.parse(output.stdout) : undefined;
      return { code, signal, ...output, status };
    });
    this.#cleanUps.push(() => child.kill('SIGKILL') && done);
    return { child, done, output };
  }

  loopctl(...args) {
    return this.start(args).done;
  }

  /** Runs task.md with a shell script as the agent. */
  startRun(script, ...flags) {
    return this.start(['run', 'task.md', '--json', '--agent-command', script, ...flags]);
  }

  run(script, ...flags) {
    return this.startRun(script, ...flags).done;
  }

  /** Starts a scripted provider, and puts a scripted agent on PATH as `claude`. */
  async useModel(script, options) {
    const model = await startScriptedModel({ script, key: KEY, ...options });
    this.#cleanUps.push(() => model.close());
    fs.copyFileSync(join(PACKAGE, 'dist/scripted-agent.js'), join(this.bin, 'claude.mjs'));
    fs.chmodSync(join(this.bin, 'claude.mjs'), 0o755);
    fs.rmSync(join(this.bin, 'claude'), { force: true });
    fs.symlinkSync('claude.mjs', join(this.bin, 'claude'));
    Object.assign(this.env, { ANTHROPIC_API_KEY: KEY, ANTHROPIC_BASE_URL: model.url });
    return model;
  }

  runDirectory(name = 'task') {
    return join(this.root, '.git/loopctl', name);
  }

  /** The open run's events so far, or those of one type. */
  events(type, name) {
    const path = join(this.runDirectory(name), 'journal.jsonl');
    const lines = fs.existsSync(path) ? fs.readFileSync(path, 'utf8').split('\n').slice(0, -1) : [];
    return lines.map((line) => JSON.parse(line)).filter((event) => !type || event.type === type);
  }

  prompt(iteration, name) {
    return fs.readFileSync(join(this.runDirectory(name), 'iterations', String(iteration), 'prompt.md'), 'utf8');
  }

  /** The folders of every run's store and workspaces. */
  workspaces() {
    const root = join(this.home, '.local/state/loopctl');
    const inside = (folder) => (fs.existsSync(folder) ? fs.readdirSync(folder).map((name) => join(folder, name)) : []);
    return inside(root)
      .filter((folder) => folder !== this.trash)
      .flatMap(inside);
  }

  /** Waits for the agent to make a file, and gives its path on this machine. */
  async untilAgentMakes(path, job = 0) {
    const find = () =>
      this.workspaces()
        .map((run) => join(run, `job-${job}/tree`, path))
        .find(fs.existsSync);
    await until(find, `the agent makes ${path}`);
    return find();
  }

  async dispose() {
    for (const cleanUp of this.#cleanUps.reverse()) await cleanUp();
    // Git may outlive a killed loopctl by a moment.
    await until(() => {
      try {
        removeTree(this.base);
        return true;
      } catch {
        return false;
      }
    });
  }
}

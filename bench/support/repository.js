import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const LOOPCTL = fileURLToPath(new URL('../../bin/loopctl.js', import.meta.url));
const FILES_PER_FOLDER = 50;

/** A temporary repository with `size` source files and `extra` committed, and an empty home. */
export function createRepository(size, extra = {}) {
  const base = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'loopctl-bench-')));
  const root = join(base, 'project');
  const env = {
    HOME: join(base, 'home'),
    PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
    GIT_CONFIG_NOSYSTEM: '1',
  };
  const write = (path, content) => {
    fs.mkdirSync(dirname(path), { recursive: true });
    fs.writeFileSync(path, content);
  };
  write(join(env.HOME, '.gitconfig'), '[user]\nname = Bench\nemail = bench@example.invalid\n[gc]\nauto = 0\n');
  for (let index = 0; index < size; index += 1) {
    const folder = Math.floor(index / FILES_PER_FOLDER);
    write(join(root, `src/part-${folder % 40}/module-${folder}/file-${index}.js`), `export const value = ${index};\n`);
  }
  for (const [path, content] of Object.entries(extra)) write(join(root, path), content);
  const git = (...args) => execFileSync('git', args, { cwd: root, env, encoding: 'utf8', maxBuffer: 2 ** 30 });
  git('init', '--quiet', '--initial-branch=main');
  git('add', '--all');
  git('commit', '--quiet', '-m', 'Start');
  git('repack', '-adq');

  /** Resolves to its exit code, its time and the most memory that its own process held. */
  async function run(program, ...args) {
    const startedAt = performance.now();
    const child = spawn(program, args, { cwd: root, env, stdio: 'ignore' });
    let peakMegabytes = 0;
    const sampler = setInterval(() => {
      peakMegabytes = Math.max(peakMegabytes, peakOf(child.pid));
    }, 50);
    const [code] = await once(child, 'exit');
    clearInterval(sampler);
    return { code, ms: performance.now() - startedAt, peakMegabytes };
  }

  return {
    base,
    root,
    env,
    git,
    run,
    /** Throws unless it exits with `expected`. */
    async loopctl(expected, ...args) {
      const result = await run(process.execPath, LOOPCTL, ...args);
      if (result.code !== expected) throw new Error(`loopctl ${args.join(' ')} exited with ${result.code}.`);
      return result;
    },
    remove: () => fs.rmSync(base, { recursive: true, force: true, maxRetries: 10 }),
  };
}

function peakOf(pid) {
  try {
    return Number(/VmHWM:\s*(\d+)/.exec(fs.readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1] ?? 0) / 1024;
  } catch {
    return 0;
  }
}

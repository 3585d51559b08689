import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { onTestFinished } from 'vitest';
import { shellQuote } from '../../src/system/process.ts';
import { LOOPCTL, until } from './project.js';

/** Starts loopctl on a pseudo-terminal, through script(1). */
export function atATerminal(project, ...args) {
  const command = `echo "pid $$"; exec ${[process.execPath, LOOPCTL, ...args].map(shellQuote).join(' ')}`;
  const child = spawn('script', ['-qec', command, '/dev/null'], { cwd: project.root, env: project.env });
  let screen = '';
  let answered = 0;
  child.stdout.setEncoding('utf8').on('data', (text) => {
    screen += text;
  });
  child.stdin.on('error', () => {});
  const done = once(child, 'close').then(([code]) => ({ code, screen }));
  onTestFinished(() => child.kill('SIGKILL'));
  return {
    done,
    async answer(question, reply) {
      await until(() => screen.includes(question, answered), `it asks "${question}"`);
      answered = screen.length;
      child.stdin.write(`${reply}\n`);
    },
    kill() {
      if (child.exitCode !== null) return;
      try {
        process.kill(Number(/pid (\d+)/.exec(screen)[1]), 'SIGKILL');
      } catch {}
    },
  };
}

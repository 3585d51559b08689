import { spawn } from 'node:child_process';
import { signalAll } from './process-tree.ts';

const KEPT_STDERR = 4_000;
const LAST_OUTPUT_MS = 100;

/**
 * Runs a shell command of the user's. Past its time, all that it started is killed, and `code` is undefined.
 * What it leaves in the background, such as a sound that is still playing, is not waited for.
 */
export function runHook(
  command: string,
  { cwd, input, timeoutMs }: { cwd: string; input: string; timeoutMs?: number },
): Promise<{ code?: number; stderr: string }> {
  return new Promise((resolve) => {
    const child = spawn('/bin/sh', ['-c', command], { cwd, stdio: ['pipe', 'ignore', 'pipe'], detached: true });
    let stderr = '';
    let timer = setTimeout(() => child.pid && signalAll([-child.pid], 'SIGKILL'), timeoutMs);
    const finish = () => {
      clearTimeout(timer);
      child.stderr.destroy();
      resolve({ code: child.pid === undefined ? undefined : (child.exitCode ?? undefined), stderr });
    };
    child.stderr.setEncoding('utf8').on('data', (text) => {
      stderr = (stderr + text).slice(-KEPT_STDERR);
    });
    child.once('error', finish).once('close', finish);
    child.once('exit', () => {
      clearTimeout(timer);
      timer = setTimeout(finish, LAST_OUTPUT_MS);
    });
    child.stdin.on('error', () => {}).end(input);
  });
}

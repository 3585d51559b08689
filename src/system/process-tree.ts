import { execFileSync } from 'node:child_process';
import fs from 'node:fs';

/** Those at `depth` or further below `root`, whose own depth is 0. */
export function descendantsOf(root: number, depth: number): number[] {
  const children = new Map<number, number[]>();
  for (const [pid, parent] of parentage()) children.set(parent, [...(children.get(parent) ?? []), pid]);
  const generations: number[][] = [];
  for (let pids = [root]; pids.length > 0; pids = pids.flatMap((pid) => children.get(pid) ?? [])) {
    generations.push(pids);
  }
  return generations.slice(depth).flat();
}

/** Returns how many took the signal. */
export function signalAll(pids: number[], signal: NodeJS.Signals): number {
  return pids.filter((pid) => {
    try {
      return process.kill(pid, signal);
    } catch {
      return false;
    }
  }).length;
}

/** Linux only. */
export function processIds(): number[] {
  return fs.readdirSync('/proc').map(Number).filter(Number.isInteger);
}

/** Linux only. Empty once the process has gone. */
export function readProcessFile(pid: number, name: string): string {
  try {
    return fs.readFileSync(`/proc/${pid}/${name}`, 'utf8');
  } catch {
    return '';
  }
}

function parentage(): [pid: number, parent: number][] {
  if (process.platform === 'linux') {
    return processIds().map((pid) => [pid, Number(/^PPid:\s*(\d+)/m.exec(readProcessFile(pid, 'status'))?.[1])]);
  }
  const table = execFileSync('/bin/ps', ['-axo', 'pid=,ppid='], { encoding: 'utf8' });
  return [...table.matchAll(/(\d+) +(\d+)/g)].map(([, pid, parent]) => [Number(pid), Number(parent)]);
}

import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { systemToolsPath } from './which.ts';

// Node gives a child sockets, on which `echo >/dev/stderr` and `cat /dev/stdin` fail. These are pipes and a file.

type Stdio = number | 'pipe' | 'ignore' | 'ipc';

const PIPES_PER_BATCH = 16;
const PIPE_CAPACITY = 1 << 20;
const O_CLOEXEC = 0o2000000;

const readBuffer = Buffer.allocUnsafe(65_536);
const unusedPipes: { near: number; far: number }[] = [];
let inherited: { descriptors: number[]; cover: number } | undefined;

/** A chunk is valid only during the call that it is given to: one buffer serves all, so that memory stays flat. */
export function openOutput() {
  const { near, far } = takePipe();
  const unheard: Buffer[] = [];
  let listener = keepUnheard;
  const options = { fd: near, readable: true, writable: false, onread: { buffer: readBuffer, callback: deliver } };
  const socket = new Socket(options).unref();
  socket.on('error', () => {});

  function keepUnheard(chunk: Buffer): void {
    unheard.push(Buffer.from(chunk));
  }

  function deliver(length: number): boolean {
    listener(readBuffer.subarray(0, length));
    return true;
  }

  // Never waits for the end of the stream, which a process that got away could put off for ever.
  function drain(): void {
    for (let total = 0; total < PIPE_CAPACITY && !socket.destroyed; ) {
      const length = readWaiting(near);
      if (length === 0) break;
      total += length;
      deliver(length);
    }
  }

  return {
    far,
    handedOver: () => fs.closeSync(far),
    skipGreeting: () =>
      new Promise<void>((resolve) => {
        listener = () => resolve();
      }),
    listen(onChunk: (chunk: Buffer) => void) {
      listener = onChunk;
      for (const chunk of unheard.splice(0)) onChunk(chunk);
    },
    takeText(): string {
      drain();
      return Buffer.concat(unheard.splice(0)).toString().trim();
    },
    close() {
      drain();
      socket.destroy();
    },
  };
}

export function openInput() {
  const path = join(tmpdir(), `loopctl-${randomUUID()}`);
  const near = fs.openSync(path, 'wx', 0o600);
  const far = fs.openSync(path, 'r');
  fs.unlinkSync(path);
  return {
    far,
    write: (text: string) => fs.writeFileSync(near, text),
    close() {
      fs.closeSync(near);
      fs.closeSync(far);
    },
  };
}

/** Node passes on high descriptors that it was started with, such as the 200 of `exec 200>lock`. */
export function inheritedDescriptorsCovered(stdio: Stdio[]): Stdio[] {
  inherited ??= { descriptors: inheritedDescriptors(), cover: fs.openSync('/dev/null', 'r') };
  const { descriptors, cover } = inherited;
  const length = Math.max(stdio.length, ...descriptors.map((descriptor) => descriptor + 1));
  return Array.from({ length }, (_, index) => stdio[index] ?? (descriptors.includes(index) ? cover : 'ignore'));
}

// On macOS, Node closes them all itself.
function inheritedDescriptors(): number[] {
  if (process.platform !== 'linux') return [];
  return fs.readdirSync('/proc/self/fdinfo').map(Number).filter(survivesExec);
}

function survivesExec(descriptor: number): boolean {
  try {
    const flags = /^flags:\s*(\d+)/m.exec(fs.readFileSync(`/proc/self/fdinfo/${descriptor}`, 'utf8'))?.[1] ?? '0';
    return (Number.parseInt(flags, 8) & O_CLOEXEC) === 0;
  } catch {
    return false;
  }
}

function takePipe(): { near: number; far: number } {
  const pipe = unusedPipes.pop();
  if (pipe) return pipe;
  const folder = fs.mkdtempSync(join(tmpdir(), 'loopctl-'));
  try {
    const paths = Array.from({ length: PIPES_PER_BATCH }, (_, index) => join(folder, String(index)));
    execFileSync('mkfifo', paths, { env: { PATH: systemToolsPath() } });
    for (const path of paths) {
      const near = fs.openSync(path, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
      unusedPipes.push({ near, far: fs.openSync(path, fs.constants.O_WRONLY) });
    }
  } finally {
    fs.rmSync(folder, { recursive: true });
  }
  return takePipe();
}

function readWaiting(descriptor: number): number {
  try {
    return fs.readSync(descriptor, readBuffer);
  } catch {
    return 0;
  }
}

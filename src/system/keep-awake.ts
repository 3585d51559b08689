import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import type { Socket } from 'node:net';
import { which } from './which.ts';

const SYSTEM_BUS = '/run/dbus/system_bus_socket';

/** Keeps the machine from sleeping, where the system offers that, until the returned function is called. */
export function keepAwake(): () => void {
  const { DBUS_SYSTEM_BUS_ADDRESS } = process.env;
  const [name, ...args] = inhibitor(DBUS_SYSTEM_BUS_ADDRESS !== undefined || existsSync(SYSTEM_BUS));
  const program = name && which(name);
  if (!program) return () => {};

  // The hold lasts as long as `cat`, which ends when its pipe closes, however loopctl dies.
  const child = spawn(program, [...args, '/bin/cat'], {
    stdio: ['pipe', 'ignore', 'ignore'],
    env: { DBUS_SYSTEM_BUS_ADDRESS },
    cwd: '/',
    // In a session of its own it has no terminal on which to ask for a password.
    detached: true,
  });
  child.on('error', () => {}).unref();
  const pipe = child.stdin as Socket;
  pipe.on('error', () => {}).unref();
  return () => void pipe.destroy();
}

function inhibitor(hasSystemBus: boolean): string[] {
  if (process.platform === 'darwin') return ['caffeinate', '-i'];
  return hasSystemBus ? ['systemd-inhibit', '--what=idle:sleep', '--who=loopctl', '--why=A run is in progress'] : [];
}

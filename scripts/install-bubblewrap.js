import { spawnSync } from 'node:child_process';

/** For each package manager, the commands that install bubblewrap. */
const INSTALLERS = {
  'apt-get': [['update'], ['install', '-y', 'bubblewrap']],
  dnf: [['install', '-y', 'bubblewrap']],
  pacman: [['-S', '--noconfirm', 'bubblewrap']],
  zypper: [['--non-interactive', 'install', 'bubblewrap']],
  apk: [['add', 'bubblewrap']],
};
const TIMEOUT_MS = 120_000;

const isInstalled = (program) => spawnSync(program, ['--version'], { stdio: 'ignore' }).error === undefined;

/** Installs it as root or by passwordless sudo. Otherwise prints the command: the demo and most tests work without. */
export function installBubblewrap() {
  if (process.platform !== 'linux' || isInstalled('bwrap')) return;
  const manager = Object.keys(INSTALLERS).find(isInstalled);
  if (!manager) return console.error('The sandbox needs bubblewrap. Install it with your package manager.');

  const isRoot = process.getuid() === 0;
  const commands = INSTALLERS[manager].map((args) => [manager, ...args]);
  if (isRoot || spawnSync('sudo', ['-n', 'true'], { stdio: 'ignore' }).status === 0) {
    console.error('Installing bubblewrap, for the sandbox.');
    for (const command of commands) {
      const [program, ...args] = isRoot ? command : ['sudo', '-n', ...command];
      spawnSync(program, args, { stdio: ['ignore', 'ignore', 'inherit'], timeout: TIMEOUT_MS });
    }
    if (isInstalled('bwrap')) return;
  }
  console.error(`The sandbox needs bubblewrap. Install it: ${isRoot ? '' : 'sudo '}${commands.at(-1).join(' ')}`);
}

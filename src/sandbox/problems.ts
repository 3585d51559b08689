import { existsSync, readFileSync } from 'node:fs';
import { UsageError } from '../core/errors.ts';
import { which } from '../system/which.ts';

/** What is known of the machine, for choosing a fix. */
export interface Machine {
  /** A kernel setting, such as `user/max_user_namespaces`. */
  setting(name: string): string | undefined;
  isContainer: boolean;
}

const INSTALL_COMMANDS = {
  'apt-get': 'apt-get install',
  dnf: 'dnf install',
  pacman: 'pacman -S',
  zypper: 'zypper install',
  apk: 'apk add',
};

export function unsupportedPlatform(): UsageError {
  return new UsageError(
    `loopctl runs on Linux and macOS, and this is ${process.platform}.`,
    'On Windows, run `wsl --install` and use loopctl inside WSL 2.',
  );
}

export function missingProgram(program: string, packageName: string): UsageError {
  const command = Object.entries(INSTALL_COMMANDS).find(([manager]) => which(manager, `/usr/bin:/sbin`))?.[1];
  const sudo = process.getuid?.() === 0 ? '' : 'sudo ';
  return new UsageError(
    `The sandbox needs ${program}, which is not installed.`,
    command ? `Install it: ${sudo}${command} ${packageName}` : `Install the ${packageName} package.`,
  );
}

export function cannotStart(output: string, bwrap: string, machine = thisMachine()): UsageError {
  return new UsageError(`The sandbox could not start: ${output}`, fixFor(output, bwrap, machine));
}

function fixFor(output: string, bwrap: string, { setting, isContainer }: Machine): string {
  if (/Can't (find source|mkdir|create|bind mount)/.test(output)) {
    return 'Check that you can read that path, or take it out of sandbox.read in loop.config.yaml.';
  }
  if (setting('kernel/osrelease')?.endsWith('-Microsoft')) {
    return 'WSL 1 has no namespaces. In PowerShell, run: wsl --set-version <distribution> 2';
  }
  if (isContainer) {
    return [
      'This container may not make namespaces. Start it with:',
      '  --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined',
    ].join('\n');
  }
  if (setting('kernel/apparmor_restrict_unprivileged_userns') === '1') {
    const profile = `abi <abi/4.0>, profile loopctl-bwrap ${bwrap} flags=(unconfined) { userns, }`;
    return [
      'AppArmor keeps bubblewrap from making namespaces, as on Ubuntu 24.04. Allow it:',
      `  echo '${profile}' | sudo tee /etc/apparmor.d/loopctl-bwrap`,
      '  sudo apparmor_parser -r /etc/apparmor.d/loopctl-bwrap',
    ].join('\n');
  }
  if (setting('kernel/unprivileged_userns_clone') === '0') {
    return 'Allow user namespaces: sudo sysctl -w kernel.unprivileged_userns_clone=1';
  }
  if (setting('user/max_user_namespaces') === '0') {
    return 'Allow user namespaces: sudo sysctl -w user.max_user_namespaces=15000';
  }
  return `The kernel must allow user namespaces. This should succeed: ${bwrap} --unshare-all --ro-bind / / true`;
}

function thisMachine(): Machine {
  return {
    setting: (name) => (existsSync(`/proc/sys/${name}`) ? readFileSync(`/proc/sys/${name}`, 'utf8').trim() : undefined),
    isContainer: ['/.dockerenv', '/run/.containerenv', '/run/secrets/kubernetes.io'].some(existsSync),
  };
}

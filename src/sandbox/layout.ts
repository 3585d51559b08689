import fs from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import type { Place } from '../core/ports/sandbox.ts';
import type { Access } from './access.ts';
import type { Layout } from './mounts.ts';
import type { SandboxOptions } from './options.ts';
import { isWithin, moved, realPath } from './paths.ts';

/** The file system of one place on Linux. */
export interface View {
  layout: Layout;
  treePath: string;
  pathInside(path: string): string;
}

const SYSTEM = [
  ...['/usr', '/etc', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/libx32'],
  ...['/nix/store', '/gnu/store', '/snap', '/opt/google/chrome', '/sys/devices/system/cpu'],
];
/** The workspace takes the checkout's path, so what is needed from the real checkout appears here. */
const CHECKOUT_ALIAS = '/run/loopctl/checkout';
const HOME_ALIAS = '/run/loopctl/home';
/** What is needed of loopctl when the checkout is loopctl itself. */
const PACKAGE_PARTS = ['bin', 'dist', 'templates', 'package.json'];

/** Without a place, the view has the system and the toolchains alone. */
export function createViews(options: SandboxOptions, access: Access, caches: string): (place?: Place) => View {
  const checkout = realPath(options.checkout);
  const emptyFile = writeOnce(join(options.cacheDirectory, 'empty'), '');
  const common = {
    readable: [...SYSTEM, ...access.readable],
    // Debian's /etc/profile resets PATH, and some agents run every command in a login shell.
    hidden: [...access.hidden, '/etc/profile'],
    moved: [{ source: writeOnce(join(options.cacheDirectory, 'passwd'), passwd()), path: '/etc/passwd' }],
    emptyFile,
  };
  const fromCheckout = [...options.reads, options.binDirectory]
    .flatMap((path) => (realPath(path) === checkout ? PACKAGE_PARTS.map((part) => join(checkout, part)) : [path]))
    .filter((path) => isWithin(path, checkout) && fs.existsSync(path));

  return (place) => {
    const writable = place ? [place.home, place.exchange, caches] : [caches];
    const links = [{ path: '/var/tmp', target: '/tmp' }, ...(place ? [{ path: HOME_ALIAS, target: place.home }] : [])];
    const needed = [...writable, options.home, '/usr', '/tmp'];
    if (!place || needed.some((path) => isWithin(realPath(path), checkout))) {
      const layout = { ...common, links, writable: place ? [place.tree, ...writable] : writable };
      return { layout, treePath: place?.tree ?? '/', pathInside: (path) => path };
    }
    const aliasOf = (path: string) => moved(path, checkout, CHECKOUT_ALIAS);
    const aliases = fromCheckout.map((source) => ({ source, path: aliasOf(source) }));
    const workspace = { source: place.tree, path: options.checkout, writable: true };
    return {
      layout: { ...common, links, writable, moved: [...common.moved, ...aliases, workspace] },
      treePath: options.checkout,
      pathInside: (path) => (fromCheckout.some((read) => isWithin(path, read)) ? aliasOf(path) : path),
    };
  };
}

// Java and ssh take the home folder from here and not from HOME, and a user from a directory service has no line.
function passwd(): string {
  const [uid, gid] = [process.getuid?.(), process.getgid?.()];
  const others = fs
    .readFileSync('/etc/passwd', 'utf8')
    .split('\n')
    .filter((line) => line.split(':')[2] !== String(uid));
  const { username, shell } = account();
  return [`${username}:x:${uid}:${gid}::${HOME_ALIAS}:${shell ?? '/bin/sh'}`, ...others].join('\n');
}

function account(): { username: string; shell?: string | null } {
  try {
    return userInfo();
  } catch {
    return { username: 'user' };
  }
}

// Other runs have the file mounted, so it is left alone while it is right.
function writeOnce(path: string, text: string): string {
  if (!fs.existsSync(path) || fs.readFileSync(path, 'utf8') !== text) fs.writeFileSync(path, text);
  return path;
}

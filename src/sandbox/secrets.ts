import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { entriesOf, statOf } from './paths.ts';

/** Settings that anyone may read, but that often hold a token or a proxy's password. */
const SYSTEM_SETTINGS = [
  'apt/auth.conf',
  'apt/auth.conf.d',
  'environment',
  'gitconfig',
  'npmrc',
  'pip.conf',
  'uv',
  'wgetrc',
  'xdg/pip',
].map((name) => join('/etc', name));

const INSTALLATION_SETTINGS = ['etc/npmrc', '.npmrc', '.condarc', 'pip.conf', 'credentials', 'credentials.toml'];
/** Where version managers keep one installation for each version. */
const VERSION_FOLDERS = ['versions', 'versions/node', 'installs/node', 'installs/nodejs', 'tools/image/node'];
/** Large, and public by their nature. */
const PUBLIC_FOLDERS = ['/etc/alternatives', '/etc/ssl/certs', '/etc/fonts'];

/** What must be covered up inside the system's folders and the given toolchains. */
export function secretsWithin(toolchains: string[]): string[] {
  const versions = toolchains
    .flatMap((root) => VERSION_FOLDERS.flatMap((folder) => entriesOf(join(root, folder))))
    .map((entry) => entry.fullPath);
  const installations = ['/usr', '/usr/local', ...toolchains, ...versions];
  const settings = installations.flatMap((root) => INSTALLATION_SETTINGS.map((name) => join(root, name)));
  return [...[...SYSTEM_SETTINGS, ...settings].filter(existsSync), ...privateWithin('/etc')];
}

// Root, and the members of a group, keep their access inside the sandbox.
function privateWithin(folder: string): string[] {
  return entriesOf(folder).flatMap((entry) => {
    const stats =
      entry.isSymbolicLink() || PUBLIC_FOLDERS.includes(entry.fullPath) ? undefined : statOf(entry.fullPath);
    if (!stats) return [];
    const isOpenToAll = (stats.mode & 0o004) !== 0 && !stats.isSocket();
    if (isOpenToAll) return stats.isDirectory() ? privateWithin(entry.fullPath) : [];
    const isOurs = stats.uid === process.getuid?.() || process.getgroups?.().includes(stats.gid);
    const isEmptyFile = stats.isFile() && stats.size === 0;
    return stats.isSocket() || (isOurs && !isEmptyFile) ? [entry.fullPath] : [];
  });
}

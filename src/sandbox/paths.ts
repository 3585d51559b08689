import fs from 'node:fs';
import { dirname, isAbsolute, join, relative } from 'node:path';

export interface Link {
  path: string;
  target: string;
}

const MOST_LINKS = 40;

export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder === '/' ? folder : `${folder}/`);
}

/** `path` as it would be if `from` were at `to`. */
export function moved(path: string, from: string, to: string): string {
  return isWithin(path, from) ? join(to, relative(from, path)) : path;
}

/** Where an absolute path leads, whether or not it exists, and the links on the way. */
export function trace(path: string): { real: string; links: Link[] } {
  const links: Link[] = [];
  const ahead = path.split('/');
  let real = '/';
  for (let name = ahead.shift(); name !== undefined; name = ahead.shift()) {
    real = join(real, name);
    const target = name && links.length < MOST_LINKS && linkTarget(real);
    if (!target) continue;
    links.push({ path: real, target });
    ahead.unshift(...target.split('/'));
    real = isAbsolute(target) ? '/' : dirname(real);
  }
  return { real, links };
}

export function realPath(path: string): string {
  return trace(path).real;
}

/** Empty if it cannot be listed. */
export function entriesOf(folder: string): (fs.Dirent & { fullPath: string })[] {
  try {
    const entries = fs.readdirSync(folder, { withFileTypes: true });
    return entries.map((entry) => Object.assign(entry, { fullPath: join(folder, entry.name) }));
  } catch {
    return [];
  }
}

/** Undefined if it cannot be reached. */
export function statOf(path: string): fs.Stats | undefined {
  try {
    return fs.statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

function linkTarget(path: string): string | undefined {
  try {
    return fs.lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ? fs.readlinkSync(path) : undefined;
  } catch {
    return undefined;
  }
}

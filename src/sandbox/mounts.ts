import { existsSync } from 'node:fs';
import { isWithin, type Link, statOf, trace } from './paths.ts';

export interface Layout {
  readable: string[];
  writable: string[];
  hidden: string[];
  /** Host paths that appear somewhere else. Nothing is mounted inside these. */
  moved: { source: string; path: string; writable?: boolean }[];
  links: Link[];
  /** Covers hidden files. */
  emptyFile: string;
}

interface Mount {
  path: string;
  kind: 'readable' | 'writable' | 'moved' | 'hidden' | 'fresh';
  args: string[];
}

const FRESH: Mount[] = [
  { path: '/proc', kind: 'fresh', args: ['--proc', '/proc'] },
  { path: '/dev', kind: 'fresh', args: ['--dev', '/dev'] },
  { path: '/tmp', kind: 'fresh', args: ['--tmpfs', '/tmp'] },
];

/** bubblewrap's arguments for a file system that holds the layout and nothing else. */
export function mountArguments(layout: Layout): string[] {
  const links = [...layout.links];
  const follow = (path: string) => {
    const traced = trace(path);
    links.push(...traced.links);
    return traced.real;
  };
  // Of two at one path the later wins.
  const wanted: Mount[] = [
    ...layout.readable.filter(existsSync).map((path) => bind('readable', '--ro-bind-try', follow(path))),
    ...FRESH,
    ...layout.hidden.flatMap((path) => cover(trace(path).real, layout.emptyFile)),
    ...layout.writable.map((path) => bind('writable', '--bind', follow(path))),
    ...layout.moved.map(({ source, path, writable }) =>
      bind('moved', writable ? '--bind' : '--ro-bind', follow(path), source),
    ),
  ];
  const mounts: Mount[] = [];
  const holderOf = (path: string) => mounts.findLast((mount) => isWithin(path, mount.path));
  for (const mount of lastForEachPath(wanted).sort((a, b) => a.path.length - b.path.length)) {
    if (isNeeded(mount, holderOf(mount.path))) mounts.push(mount);
  }
  const missingLinks = lastForEachPath(links).filter(({ path }) => {
    const holder = holderOf(path);
    return !holder || holder.kind === 'hidden' || holder.path === '/tmp';
  });
  const scaffolding = mounts.filter(({ kind, args }) => kind === 'hidden' && args[0] === '--tmpfs');
  return [
    ...mounts.flatMap(({ args }) => args),
    ...missingLinks.flatMap(({ path, target }) => ['--symlink', target, path]),
    ...['/', ...scaffolding.map(({ path }) => path)].flatMap((path) => ['--remount-ro', path]),
  ];
}

// A mount point inside a writable folder would be the agent's to redirect, and would litter the workspace.
function isNeeded({ kind }: Mount, holder: Mount | undefined): boolean {
  if (holder?.kind === 'moved' || holder?.kind === 'writable') return false;
  if (kind === 'hidden') return holder?.kind === 'readable';
  return kind !== 'readable' || holder?.kind !== 'readable';
}

function bind(kind: Mount['kind'], flag: string, path: string, source = path): Mount {
  return { path, kind, args: [flag, source, path] };
}

function cover(path: string, emptyFile: string): Mount[] {
  const stats = statOf(path);
  if (!stats || FRESH.some((mount) => mount.path === path)) return [];
  return [
    stats.isDirectory()
      ? { path, kind: 'hidden', args: ['--tmpfs', path] }
      : bind('hidden', '--ro-bind', path, emptyFile),
  ];
}

function lastForEachPath<Item extends { path: string }>(items: Item[]): Item[] {
  return [...new Map(items.map((item) => [item.path, item])).values()];
}

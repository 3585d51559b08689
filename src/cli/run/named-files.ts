import fs from 'node:fs';
import { posix, relative, resolve } from 'node:path';
import { possiblePaths, simpleCommands } from '../../core/mentions.ts';
import type { Repository } from '../../git/repository.ts';
import { readFileAt } from '../../git/trees.ts';
import type { Plan } from './plan.ts';

const MOST_COMPARED = 20;

/** Paths from the root that the task or the commands may mean. */
export function namedInRepository(plan: Plan, root: string): string[] {
  const { task, items } = plan.user;
  const inTasks = [task, items].flatMap(({ path, bytes }) =>
    possiblePaths(Buffer.from(bytes).toString()).flatMap((word) => [word, posix.join(posix.dirname(path), word)]),
  );
  const inCommands = commandsOf(plan).flatMap((command) => [...possiblePaths(command), ...wordsOf(command)]);
  const fromRoot = (path: string) => (posix.isAbsolute(path) ? relative(root, path) : posix.normalize(path));
  return [...new Set([...inTasks, ...inCommands].map(fromRoot))];
}

/** The files outside the repository that the commands name. A folder is never opened by a mention. */
export function namedOutside(plan: Plan, root: string): string[] {
  return filesOutside(commandsOf(plan), root);
}

/** The files in the repository that the commands name, and that the user has changed since they were as in `commits`. */
export async function changedSince(plan: Plan, { root, git }: Repository, commits: string[]): Promise<string[]> {
  const inside = commandsOf(plan)
    .flatMap(wordsOf)
    .map((word) => relative(root, resolve(root, word)));
  const isTaskFile = (path: string) => path === plan.user.task.path || path === plan.user.items.path;
  const files = [...new Set(inside)].filter(
    (path) => !path.startsWith('../') && !isTaskFile(path) && isFile(resolve(root, path)),
  );
  const changed: string[] = [];
  for (const path of files.slice(0, MOST_COMPARED)) {
    const [users, ...runs] = await Promise.all([
      plan.files.read(path),
      ...commits.map((commit) => readFileAt(git, commit, path)),
    ]);
    const isKnown = runs.some((bytes) => users && bytes?.equals(users));
    if (!isKnown && (await git.ask(['check-ignore', '--', path])) === undefined) changed.push(path);
  }
  return changed;
}

export function filesOutside(commands: string[], root: string): string[] {
  const words = commands.flatMap(wordsOf);
  const paths = words.map((word) => resolve(root, word.replace(/^--?[\w-]+=/, '')));
  return [...new Set(paths)].filter((path) => !path.startsWith(`${root}/`) && isFile(path));
}

function commandsOf({ settings, user }: Plan): string[] {
  const agents = [settings, ...settings.fallback].map(({ agent }) => (typeof agent === 'object' ? agent.command : ''));
  const itemChecks = user.items.items.flatMap((item) => item.checks);
  return [...agents, ...(settings.checks ?? []), settings.until ?? '', settings.workspace.setup ?? '', ...itemChecks];
}

function wordsOf(command: string): string[] {
  return simpleCommands(command).flat();
}

function isFile(path: string): boolean {
  try {
    return fs.statSync(path).isFile();
  } catch {
    return false;
  }
}

import fs from 'node:fs';
import { posix, relative, resolve } from 'node:path';
import { possiblePaths, simpleCommands } from '../../core/mentions.ts';
import type { Plan } from './plan.ts';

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

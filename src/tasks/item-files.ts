import { posix } from 'node:path';
import type { Task } from '../core/ports/tasks.ts';

const BEST_FIRST = ['prd.json', 'fix_plan.md', 'implementation_plan.md'];
const PATH_LIKE = /[\p{L}\p{N}_@~$:./\\-]+/gu;
const LONGEST_PATH = 255;

/** The files, relative to the repository's root, that a task names and may take its items from. Best first. */
export function itemFileNames(task: Task, { fromRootOnly = false } = {}): string[] {
  const folders = fromRootOnly ? ['.'] : [posix.dirname(task.path), '.'];
  const words = (task.brief.match(PATH_LIKE) ?? []).filter(
    (word) => word.length <= LONGEST_PATH && /\.(json|md)/i.test(word),
  );
  const mentions = [...new Set(words)].map(withoutPunctuation);
  const paths = BEST_FIRST.flatMap((name) => mentions.filter((mention) => namesFile(mention, name)))
    // The @ is either how an agent is pointed at a file or, in older Ralph projects, part of its name.
    .flatMap((mention) => [mention.replace(/^@/, ''), mention])
    .filter((mention) => !/^[/~$]|:|^@.*\//.test(mention))
    .flatMap((mention) => folders.map((folder) => posix.join(folder, mention)));
  return [...new Set(paths)].filter((path) => !path.startsWith('../') && path !== task.path);
}

/** The boxes in an agent's prompt are its routine for each round, and not the work. */
export function isPrompt({ path, items }: Task): boolean {
  return items.length === 0 || /^(prompt.*|claude|agents)\.md$/i.test(posix.basename(path));
}

function withoutPunctuation(word: string): string {
  return word
    .replace(/^_+|[_.:-]+$/g, '')
    .replaceAll('\\_', '_')
    .replaceAll('\\', '/');
}

function namesFile(mention: string, name: string): boolean {
  return posix.basename(mention).replace(/^@/, '').toLowerCase() === name;
}

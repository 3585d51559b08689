import { posix } from 'node:path';
import type { Task } from '../core/ports/tasks.ts';

const BEST_FIRST = ['prd.json', 'fix_plan.md', 'implementation_plan.md'];
const PATH_LIKE = /[\p{L}\p{N}_@~$:./\\-]+/gu;
const LONGEST_PATH = 255;

/** The files, relative to the repository's root, from which a prose task may take its items. Best first. */
export function itemFileNames(task: Task): string[] {
  if (task.items.length > 0) return [];
  const words = (task.brief.match(PATH_LIKE) ?? []).filter(
    (word) => word.length <= LONGEST_PATH && /\.(json|md)/i.test(word),
  );
  const mentions = [...new Set(words)].map(withoutPunctuation);
  const paths = BEST_FIRST.flatMap((name) => mentions.filter((mention) => namesFile(mention, name)))
    // The @ is either how an agent is pointed at a file or, in older Ralph projects, part of its name.
    .flatMap((mention) => [mention.replace(/^@/, ''), mention])
    .filter((mention) => !/^[/~$]|:|^@.*\//.test(mention))
    .flatMap((mention) => [posix.join(posix.dirname(task.path), mention), posix.normalize(mention)]);
  return [...new Set(paths)].filter((path) => !path.startsWith('../') && path !== task.path);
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

import type { Git } from './command.ts';

interface TreePair {
  from: string;
  to: string;
}

const PAIR_HEADING = /^([0-9a-f]{40,64} [0-9a-f]{40,64})\n/m;

/**
 * The diff of each pair of trees, from one git process; empty where a tree is not in the repository.
 * A file of over 100 kB, such as a lock file, counts as binary.
 */
export async function patchesBetween(git: Git, pairs: TreePair[]): Promise<string[]> {
  const headings = pairs.map(({ from, to }) => `${from} ${to}`);
  const settings = ['-c', 'core.bigFileThreshold=100k', '-c', 'core.quotePath=false'];
  const input = headings.map((heading) => `${heading}\n`).join('');
  const { stdout } = await git.attempt([...settings, 'diff-tree', '--stdin', '-p', '--no-prefix'], { input });

  const parts = stdout.toString().split(PAIR_HEADING);
  const patches = new Map<string | undefined, string | undefined>();
  for (let index = 1; index < parts.length; index += 2) patches.set(parts[index], parts[index + 1]);
  return headings.map((heading) => patches.get(heading) ?? '');
}

import { printable } from '../../core/text.ts';

/** The start of one iteration's `git diff`. */
export interface Patch {
  lines: string[];
  leftOut: number;
}

interface FileDiff {
  path: string;
  lines: { kind: string; text: string }[];
}

const FILE_HEADING = 'diff --git ';
const SAYS_NOTHING_NEW = /^(index|---|\+\+\+) /;
const KINDS: Record<string, string> = { '+': 'added', '-': 'removed', ' ': 'same', '@': 'hunk' };

export function fileDiffs({ lines }: Patch): FileDiff[] {
  const files: FileDiff[] = [];
  let inHunks = false;
  for (const line of lines) {
    if (line.startsWith(FILE_HEADING)) {
      files.push({ path: printable(pathIn(line)), lines: [] });
      inHunks = false;
      continue;
    }
    inHunks ||= line.startsWith('@@');
    if (!inHunks && SAYS_NOTHING_NEW.test(line)) continue;
    files.at(-1)?.lines.push({ kind: KINDS[line.charAt(0)] ?? 'hunk', text: printable(line) });
  }
  return files;
}

/** With no prefixes and no renames, git's heading has the same path twice. */
function pathIn(heading: string): string {
  const paths = heading.slice(FILE_HEADING.length);
  return paths.slice(0, paths.length / 2);
}

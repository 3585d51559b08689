import { printable } from '../../core/text.ts';

interface FileDiff {
  path: string;
  lines: { kind: string; text: string }[];
}

const FILE_HEADING = 'diff --git ';
const SAYS_NOTHING_NEW = /^(index|---|\+\+\+) /;
const KINDS: Record<string, string> = { '+': 'added', '-': 'removed', ' ': 'same' };
const LONGEST_LINE = 500;

/** The first lines of a patch that has no prefixes and no renames, by file. */
export function fileDiffs(patch: string, mostLines: number): { files: FileDiff[]; isWhole: boolean } {
  const lines = patch.replace(/\n$/, '').split(/\r?\n/, mostLines + 1);
  const files: FileDiff[] = [];
  let inHunks = false;
  for (const line of lines.slice(0, mostLines)) {
    if (line.startsWith(FILE_HEADING)) {
      const pathTwice = line.slice(FILE_HEADING.length);
      files.push({ path: printable(pathTwice.slice(0, pathTwice.length / 2)), lines: [] });
      inHunks = false;
      continue;
    }
    inHunks ||= line.startsWith('@@');
    if (!inHunks && SAYS_NOTHING_NEW.test(line)) continue;
    files.at(-1)?.lines.push({ kind: KINDS[line.charAt(0)] ?? 'quiet', text: shown(line) });
  }
  return { files, isWhole: files.length > 0 && lines.length <= mostLines };
}

function shown(line: string): string {
  if (line.startsWith('Binary files ')) return 'Binary, or too large to show.';
  return printable(line.length > LONGEST_LINE ? `${line.slice(0, LONGEST_LINE)}…` : line);
}

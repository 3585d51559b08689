import type { Task } from '../../core/ports/tasks.ts';
import { problemAt } from '../text.ts';

/** The front matter, and the line on which the rest of the file starts. */
export function splitFrontMatter(path: string, lines: string[]): Pick<Task, 'frontMatter'> & { bodyLine: number } {
  const open = lines.findIndex((line) => line.trim() !== '');
  if (lines[open]?.trim() !== '---') return { bodyLine: 0 };

  const close = lines.findIndex((line, index) => index > open && /^(---|\.\.\.)\s*$/.test(line));
  const inside = lines.slice(open + 1, close < 0 ? undefined : close);
  const hasSettings = inside.some((line) => /^\s*loop\s*:/i.test(line));
  const hasBoxes = inside.some((line) => /^(?:[-*+]|\d+[.)])\s+\[.\]\s/.test(line));
  if (close >= 0 && !hasBoxes) {
    return { frontMatter: { yaml: inside.join('\n'), line: open + 2 }, bodyLine: close + 1 };
  }
  if (hasSettings) {
    throw problemAt({ path, line: open + 1 }, 'The front matter is not closed.', 'End it with a line of three dashes.');
  }
  // Otherwise the dashes were a horizontal rule.
  return { bodyLine: 0 };
}

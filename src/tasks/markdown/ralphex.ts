import { splitLines } from '../text.ts';
import { readCodeSpan } from './checklist.ts';
import type { Box, Heading, MarkdownFormat, Snippet } from './page.ts';

/** A `### Task N:` section is one iteration's work, and boxes elsewhere are not required. */
export const ralphex: MarkdownFormat = {
  name: 'ralphex',
  recognises: (page) => page.boxes.some((box) => box.headings.some(isStrictSection)),
  refine(page) {
    for (const box of page.boxes) {
      box.section = sectionOf(box);
      if (box.section === undefined) box.optional = true;
    }
    page.checks = page.snippets.filter(isValidation).flatMap(commandsOf);
  },
};

function isStrictSection({ level, title }: Heading): boolean {
  return level === 3 && /^(Task|Iteration) \d[\w.]*:/i.test(title);
}

/** A slip in a heading must not make its boxes optional. */
function sectionOf({ headings }: Box): string | undefined {
  const isLikeOne = ({ level, title }: Heading) => level > 1 && /^\W*(Task|Iteration) ?#?\d/i.test(title);
  return (headings.find(isStrictSection) ?? headings.find(isLikeOne))?.title;
}

function isValidation({ headings }: Snippet): boolean {
  return /^validation commands:?$/i.test(headings.at(-1)?.title ?? '');
}

function commandsOf({ kind, text }: Snippet): string[] {
  if (kind === 'bullet') return [readCodeSpan(text.slice(text.indexOf('`')))?.code ?? text];
  const lines = splitLines(text.replaceAll('\\\n', '')).map((line) => line.trim().replace(/^\$ /, ''));
  return lines.filter((line) => line !== '' && !line.startsWith('#'));
}

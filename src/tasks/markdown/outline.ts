import type { Outline } from '../outline.ts';
import { oneLine, type Source, splitLines } from '../text.ts';
import { fixPlan } from './fix-plan.ts';
import { splitFrontMatter } from './front-matter.ts';
import { insertBoxes } from './insert.ts';
import { kiro } from './kiro.ts';
import type { Box, MarkdownFormat, Page } from './page.ts';
import { ralphex } from './ralphex.ts';
import { scan } from './scan.ts';
import { specKit } from './spec-kit.ts';

/** All that recognise a file apply to it, and the first names it. */
const FORMATS: MarkdownFormat[] = [ralphex, specKit, kiro, fixPlan];

export function outlineMarkdown(source: Source): Outline {
  const lines = splitLines(source.text);
  const starts = [0, ...Array.from(source.text.matchAll(/\r\n|\r|\n/g), (end) => end.index + end[0].length)];
  const page: Page = { source, lines, starts, boxes: [], headings: [], snippets: [], checks: [] };
  const { frontMatter, bodyLine } = splitFrontMatter(source.path, lines);
  scan(page, bodyLine);
  // Such as those of an issue's template, in a prose task that quotes it.
  if (page.boxes.every((box) => box.lead.includes('>'))) page.boxes = [];

  const prose = linesOutside(page.boxes, page, bodyLine, lines.length);
  for (const box of page.boxes) describe(box);
  const formats = page.boxes.length > 0 ? FORMATS.filter((format) => format.recognises(page)) : [];
  for (const format of formats) format.refine?.(page);

  return {
    source,
    format: formats[0]?.name ?? (page.boxes.length > 0 ? 'checklist' : 'prose'),
    entries: page.boxes,
    brief: prose.join('\n').trim(),
    wording: wordingOf(prose),
    checks: page.checks,
    frontMatter,
    insert: (additions) => insertBoxes(page, additions),
  };
}

function describe(box: Box): void {
  const lines = linesOutside(box.children, box.page, box.line + 1, box.end);
  const checkLines = new Set(box.checkLines.map((line) => box.page.lines[line]));
  const details = lines.filter((line) => !checkLines.has(line));
  const unindented = details.map((line) => line.slice(Math.min(box.lead.length, line.search(/\S|$/))));
  box.details = unindented.join('\n').trim();
  box.wording = wordingOf(lines);
}

function linesOutside(boxes: Box[], page: Page, start: number, end: number): string[] {
  const stretches: string[][] = [];
  let line = start;
  for (const box of boxes) {
    stretches.push(page.lines.slice(line, box.line));
    line = Math.max(line, box.end);
  }
  return stretches.flat().concat(page.lines.slice(line, end));
}

function wordingOf(lines: string[]): string[] {
  return lines.map(oneLine).filter((line) => line !== '');
}

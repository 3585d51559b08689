import { type Addition, type Entry, groupBy } from '../outline.ts';
import { type Edit, insertAt, newlineOf } from '../text.ts';
import type { Box, Heading, Page } from './page.ts';

/** Puts each box after its neighbour, else first under its parent or heading, else at the end under its headings. */
export function insertBoxes(page: Page, additions: Addition[]): Edit[] {
  const newline = newlineOf(page.source.text);
  const after = (line: number, lines: string[]) => {
    const offset = (page.starts[line] ?? 0) + (page.lines[line]?.length ?? 0);
    return insertAt(offset, newline + lines.join(newline));
  };
  const roots = groupBy(
    page.boxes.filter((box) => !box.parent),
    (box) => box.context.join('\n'),
  );
  const edits: Edit[] = [];
  const homeless: Box[] = [];

  for (const { entry, parent, after: neighbour } of additions) {
    if (!isBox(entry)) continue;
    const first = parent ? parent.children[0] : roots.get(entry.context.join('\n'))?.[0];
    if (isBox(neighbour)) {
      edits.push(after(neighbour.end - 1, linesOf(entry, neighbour.lead)));
    } else if (isBox(first)) {
      edits.push(insertAt(page.starts[first.line] ?? 0, linesOf(entry, first.lead).join(newline) + newline));
    } else if (isBox(parent)) {
      edits.push(after(parent.end - 1, linesOf(entry, `${indentOf(parent.lead)}- `)));
    } else {
      homeless.push(entry);
    }
  }
  if (homeless.length === 0) return edits;
  const lastLine = page.lines.findLastIndex((line) => line.trim() !== '');
  const tail = underHeadings(homeless, page);
  if (lastLine < 0) return [insertAt(0, tail.slice(1).join(newline) + newline)];
  return [...edits, after(lastLine, tail)];
}

function isBox(entry: Entry | undefined): entry is Box {
  return entry !== undefined && 'lead' in entry;
}

function underHeadings(boxes: Box[], page: Page): string[] {
  let current: Heading[] = [];
  for (const heading of page.headings) current = [...current.filter(({ level }) => level < heading.level), heading];
  return boxes.flatMap((box, index) => {
    const differs = box.headings.findIndex((heading, depth) => heading.title !== current[depth]?.title);
    const missing = differs < 0 ? [] : box.headings.slice(differs);
    current = box.headings;
    const headings = missing.flatMap(({ level, title }) => ['', `${'#'.repeat(level)} ${title}`]);
    const gap = index === 0 || missing.length > 0 ? [''] : [];
    return [...headings, ...gap, ...linesOf(box, '- ')];
  });
}

/** A box's lines and its children's, less their checks, moved to stand behind `lead`. */
function linesOf(box: Box, lead: string): string[] {
  const checkLines = new Set(checkLinesOf(box));
  const [first = '', ...rest] = box.page.lines
    .slice(box.line, box.end)
    .filter((_, index) => !checkLines.has(box.line + index));
  if (indentOf(box.lead) === indentOf(lead)) return [first, ...rest];
  const width = expandTabs(box.lead).length;
  const moved = rest.map((line) => {
    const expanded = line.replace(/^[\s>]+/, expandTabs);
    return (indentOf(lead) + expanded.slice(Math.min(width, expanded.search(/[^\s>]|$/)))).trimEnd();
  });
  return [lead + first.slice(box.lead.length), ...moved];
}

function checkLinesOf(box: Box): number[] {
  return box.checkLines.concat(box.children.flatMap(checkLinesOf));
}

function indentOf(lead: string): string {
  return lead.replace(/[^>\t]/g, ' ');
}

function expandTabs(text: string): string {
  return text.replaceAll('\t', '    ');
}

import type { Status } from '../outline.ts';
import { oneLine, problemAt, splitLines } from '../text.ts';
import type { Box, Page } from './page.ts';

const BOX = /^\[(\s*|[ ]?[xX][ ]?|[-/~?!>])\](?![([:])(\\?\*(?=\s))?/;
const CODE_SPAN = /^(`{1,3})(?!`)(.+?)(?<!`)\1(?!`)/;

export type Place = Pick<Box, 'page' | 'line' | 'headings' | 'context'>;

/** The box with which a list item's first paragraph starts, if it has one. */
export function readBox(paragraph: string, place: Place): Box | undefined {
  const [box, inside = '', star] = BOX.exec(paragraph) ?? [];
  if (box === undefined || /\n/.test(box)) return undefined;
  const words = paragraph.slice(box.length).trim();
  if (words === '') return undefined;

  const { page, line, headings, context } = place;
  if (/\(check: ?`[^`]+`\)/i.test(words)) {
    throw problemOn(page, line, 'This check would not run.', 'Put it on a line under its item: - check: `npm test`');
  }
  const column = page.lines[line]?.indexOf(box) ?? 0;
  const start = (page.starts[line] ?? 0) + column;
  return {
    page,
    line,
    headings,
    context,
    id: '',
    title: oneLine(splitLines(words)[0] ?? ''),
    text: oneLine(words),
    details: '',
    wording: [],
    mark: { start, end: start + inside.length + 2, status: statusOf(inside), done: '[x]', open: '[ ]' },
    optional: star !== undefined,
    needs: [],
    checks: [],
    children: [],
    end: line + 1,
    lead: page.lines[line]?.slice(0, column) ?? '',
    checkLines: [],
  };
}

function statusOf(inside: string): Status {
  if (/x/i.test(inside)) return 'done';
  return inside === '~' ? 'dropped' : 'open';
}

/** The command of a ``check: `CMD` `` bullet. "Check: the logs" is a sentence, not a check. */
export function readCheck(paragraph: string, { page, line }: Place): string | undefined {
  const [lead, word] = /^\*{0,2}(check)\*{0,2}:\*{0,2}\s*/i.exec(paragraph) ?? [];
  if (lead === undefined) return undefined;
  const span = readCodeSpan(paragraph.slice(lead.length).replaceAll('\n', ' '));
  if (span && /^\s*(and|then|[,;]|&&)\s*`/.test(span.rest)) {
    throw problemOn(page, line, 'This check has two commands.', 'Give each a line of its own: - check: `npm test`');
  }
  if (span && (word === 'check' || /^\.?$/.test(span.rest))) return span.code;
  if (word !== 'check') return undefined;
  throw problemOn(page, line, 'This check has no command in backticks.', 'Write it as: - check: `npm test`');
}

export function readCodeSpan(text: string): { code: string; rest: string } | undefined {
  const [span, , code] = CODE_SPAN.exec(text) ?? [];
  if (span === undefined || !code?.trim()) return undefined;
  return { code: code.trim(), rest: text.slice(span.length) };
}

export function problemOn(page: Page, line: number, problem: string, fix: string): Error {
  return problemAt({ path: page.source.path, line: line + 1 }, problem, fix);
}

import MarkdownIt, { type Token } from 'markdown-it';
import { tooManyPieces } from '../text.ts';
import { problemOn } from './checklist.ts';
import type { Page } from './page.ts';

const MAX_LINES = 250_000;
const MAX_NESTING = 64;
/** A step starts a block or looks for the end of a quote, which in some files the parser does again and again. */
const MAX_STEPS = 300_000;

const parser = new MarkdownIt('commonmark', { maxNesting: MAX_NESTING });
parser.core.ruler.enableOnly(['block']);
// Link definitions mean nothing to a task.
parser.block.ruler.disable('reference');
parser.block.ruler.before('code', 'limit', ({ env }) => (env.step as () => boolean)(), { alt: ['blockquote'] });

/** The page's blocks from `bodyLine` on, in bounded time and memory. Their inline text is left unparsed. */
export function blocksOf(page: Page, bodyLine: number): Token[] {
  if (page.lines.length > MAX_LINES) throw tooManyPieces(page.source.path);
  let steps = 0;
  const step = () => {
    if (++steps > MAX_STEPS) throw tooManyPieces(page.source.path);
    return false;
  };
  const tokens = parser.parse('\n'.repeat(bodyLine) + page.lines.slice(bodyLine).join('\n'), { step });

  // The parser skips what lies deeper, without a word.
  const tooDeep = tokens.find((token) => token.level >= MAX_NESTING - 1);
  if (tooDeep) throw problemOn(page, tooDeep.map?.[0] ?? 0, 'This is nested too deeply.', 'Flatten it.');
  return tokens;
}

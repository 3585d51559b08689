import type { Token } from 'markdown-it';
import { splitLines } from '../text.ts';
import { problemOn } from './checklist.ts';
import type { Page } from './page.ts';

const BOX_LIKE = /^\s*(?:[-*+•–—]|\d+[.)])\s*\[[ xX]\](?![([])\s*\S/;
const BOX_WITHOUT_BULLET = /^\s*(?:[*_]{0,2}\[ \](?![([])|☐)\s+\S/;
const SETTINGS_LIKE = /^loop:[\s{]*(?:agent|model|checks|until|limits|protect|may_change):/im;

/** Refuses what was meant as an item or as settings, but that Markdown would pass over. */
export function refuseNearMisses(token: Token, page: Page, opensListItem: boolean): void {
  const [line = 0] = token.map ?? [];
  if (token.type === 'inline' && SETTINGS_LIKE.test(token.content)) {
    const fix = 'Put them at the very top of the file, between two lines of three dashes.';
    throw problemOn(page, line, 'These settings are outside the front matter.', fix);
  }
  const fix = fixForBoxesIn(token);
  const isStray = (text: string, index: number) => {
    const isARealBox = opensListItem && index === 0 && text.startsWith('[');
    return BOX_LIKE.test(text) || (token.type === 'inline' && !isARealBox && BOX_WITHOUT_BULLET.test(text));
  };
  const stray = fix ? splitLines(token.content).findIndex(isStray) : -1;
  if (!fix || stray < 0) return;
  const firstLine = token.type === 'fence' ? line + 1 : line;
  throw problemOn(page, firstLine + stray, 'This looks like an item, but Markdown does not read it as one.', fix);
}

/** Undefined for the blocks in which a box is plainly an example: finished code and comments. */
function fixForBoxesIn({ type, content, map }: Token): string | undefined {
  if (type === 'inline') return 'Start it with "- [ ] ", in plain spaces, indented at most four more than its parent.';
  if (type === 'fence') {
    const [start = 0, end = 0] = map ?? [];
    const isClosed = splitLines(content.replace(/\n$/, '')).length <= end - start - 2;
    return isClosed ? undefined : 'Close the code fence above it.';
  }
  if (type !== 'html_block' || /^\s*<(pre|code|script)\b/i.test(content)) return undefined;
  if (!content.includes('<!--')) return 'Put a blank line after the tag above it, or a code fence around an example.';
  return content.includes('-->') ? undefined : 'Close the comment above it with -->.';
}

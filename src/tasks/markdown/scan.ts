import type { Token } from 'markdown-it';
import { clip, oneLine } from '../text.ts';
import { blocksOf } from './blocks.ts';
import { type Place, problemOn, readBox, readCheck } from './checklist.ts';
import { refuseNearMisses } from './near-misses.ts';
import type { Box, Heading, Page } from './page.ts';

const MAX_TITLE = 200;

interface ListItem {
  end: number;
  /** Its own box, or else the nearest one above it. */
  box?: Box;
  context: string[];
}

/** Fills the page with the boxes, headings and snippets from `bodyLine` on. */
export function scan(page: Page, bodyLine: number): void {
  const tokens = blocksOf(page, bodyLine);
  const items: ListItem[] = [];
  let headings: Heading[] = [];
  let context: string[] = [];

  for (const [index, token] of tokens.entries()) {
    const [line, end] = token.map ?? [0, 0];
    const item = items.at(-1);
    const place = { page, line, headings, context: item?.context ?? context };
    const opensListItem = tokens[index - 2]?.type === 'list_item_open';
    refuseNearMisses(token, page, opensListItem);

    if (token.type === 'list_item_open') {
      items.push({ end, box: item?.box, context: place.context });
    } else if (token.type === 'list_item_close') {
      items.pop();
    } else if (token.type === 'fence' && !item?.box) {
      page.snippets.push({ kind: 'code', text: token.content, headings });
    } else if (token.type === 'inline') {
      const opener = tokens[index - 1];
      if (item && opensListItem) {
        readListItem(token, item, place);
      } else if (!item && opener?.type === 'heading_open') {
        const heading = { level: Number(opener.tag.slice(1)), title: titleOf(token), line };
        headings = [...headings.filter(({ level }) => level < heading.level), heading];
        context = headings.map(({ title }) => title);
        page.headings.push(heading);
      }
    }
  }
}

function readListItem(paragraph: Token, item: ListItem, place: Place): void {
  const { page, line, headings } = place;
  const parent = item.box;
  const box = readBox(paragraph.content, place);
  if (box) {
    Object.assign(box, { parent, end: withoutBlankTail(page, item.end) });
    parent?.children.push(box);
    page.boxes.push(box);
    item.box = box;
    return;
  }
  const check = readCheck(paragraph.content, place);
  if (check !== undefined) {
    if (!parent) throw problemOn(page, line, 'This check belongs to no item.', "Indent it to its item's box.");
    parent.checks.push(check);
    for (let own = line; own < (paragraph.map?.[1] ?? 0); own++) parent.checkLines.push(own);
  } else if (!parent) {
    item.context = [...item.context, titleOf(paragraph)];
    page.snippets.push({ kind: 'bullet', text: paragraph.content, headings });
  }
}

function titleOf(token: Token): string {
  return clip(oneLine(token.content), MAX_TITLE);
}

function withoutBlankTail(page: Page, end: number): number {
  let last = end;
  while (page.lines[last - 1]?.trim() === '') last--;
  return last;
}

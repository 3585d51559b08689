import type { Box, MarkdownFormat } from './page.ts';

const LABEL = /^\*{0,2}(T\d{2,}[a-z]?)\b/;
const PARALLEL = /(?:^|[\s\]])\[P\](?!\()/;
const DEPENDS = /\(depends on:? ([^()]*)\)/gi;
const REFERENCE = /\b(T\d+[a-z]?)\b(?: ?(?:[-–]|to|through) ?T(\d+)\b)?/g;
const LONGEST_RANGE = 200;

/** `- [ ] T012 [P] text (depends on T010, T011)`. */
export const specKit: MarkdownFormat = {
  name: 'spec-kit',
  recognises: (page) => page.boxes.some((box) => LABEL.test(box.title) || PARALLEL.test(box.title)),
  refine(page) {
    for (const box of page.boxes) box.label = LABEL.exec(box.title)?.[1];
    const labels = new Set(page.boxes.map((box) => box.label));
    for (const box of page.boxes) box.needs = needsOf(box, labels);
    groupNeighbours(page.boxes.filter((box) => !box.parent));
  },
};

function needsOf(box: Box, labels: ReadonlySet<string | undefined>): string[] {
  const needs = new Set<string>();
  for (const [, list = ''] of box.text.matchAll(DEPENDS)) {
    for (const [, first = '', last] of list.matchAll(REFERENCE)) {
      needs.add(first);
      if (last === undefined) continue;
      const from = Number.parseInt(first.slice(1), 10);
      for (let step = 1; step < Math.min(Number(last) - from, LONGEST_RANGE); step++) {
        const label = `T${String(from + step).padStart(last.length, '0')}`;
        if (labels.has(label)) needs.add(label);
      }
      needs.add(`T${last}`);
    }
  }
  return [...needs];
}

/** A heading parts neighbours: within a phase, it is what puts the tests before their implementation. */
function groupNeighbours(siblings: Box[]): void {
  for (const [index, box] of siblings.entries()) {
    if (!PARALLEL.test(box.title)) {
      groupNeighbours(box.children);
      continue;
    }
    const previous = siblings[index - 1];
    const shared = previous?.headings === box.headings ? previous.parallelGroup : undefined;
    box.parallelGroup = shared ?? `line ${box.line + 1}`;
    box.childrenInOrder = true;
  }
}

import type { Box, MarkdownFormat } from './page.ts';

const QUALIFIER = 'optional|future|nice to haves?';
const NOUN = 'enhancements?|improvements?|features?|work|ideas|items|tasks|extras|considerations';
/** The whole heading must say so: "Optional chaining" is a feature to build. */
const OPTIONAL_HEADING = new RegExp(`^(?:(?:${QUALIFIER}) ?)+(?:${NOUN})?$`);

/** Ralph's fix_plan.md: what stands under Optional, Future or Nice to Have is not required. */
export const fixPlan: MarkdownFormat = {
  name: 'fix_plan',
  recognises: (page) => /fix_plan\.md$/i.test(page.source.path) || page.boxes.some(isUnderOptionalHeading),
  refine(page) {
    for (const box of page.boxes.filter(isUnderOptionalHeading)) box.optional = true;
  },
};

function isUnderOptionalHeading({ headings, page }: Box): boolean {
  const documentTitle = page.headings[0]?.level === 1 ? page.headings[0] : undefined;
  return headings.some((heading) => heading !== documentTitle && isOptional(heading.title.toLowerCase()));
}

function isOptional(title: string): boolean {
  const words = title.replace(/\([^()]*\)/g, '').match(/\p{L}+/gu) ?? [];
  return title.endsWith('(optional)') || OPTIONAL_HEADING.test(words.join(' '));
}

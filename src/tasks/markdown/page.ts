import type { Entry } from '../outline.ts';
import type { Source } from '../text.ts';

/** The blocks of a Markdown task. Lines count from 0, and `end` is the line after the last. */
export interface Page {
  source: Source;
  lines: string[];
  /** The offset at which each line starts. */
  starts: number[];
  boxes: Box[];
  headings: Heading[];
  /** List items without a box, and fenced code, that belong to no box. */
  snippets: Snippet[];
  checks: string[];
}

export interface Heading {
  level: number;
  title: string;
  line: number;
}

export interface Snippet {
  kind: 'bullet' | 'code';
  text: string;
  /** Outermost first. */
  headings: Heading[];
}

export interface Box extends Entry {
  page: Page;
  headings: Heading[];
  line: number;
  end: number;
  /** What stands before the box on its line, such as "  - ". */
  lead: string;
  /** The lines of its checks. */
  checkLines: number[];
  children: Box[];
}

/** A convention on top of GitHub's task lists. Several may hold in one file. */
export interface MarkdownFormat {
  name: string;
  recognises(page: Page): boolean;
  /** Adds what the convention means to the page and its boxes. */
  refine?(page: Page): void;
}

import type { MarkdownFormat } from './page.ts';

/** `- [ ] 1.1 text`. Its optional box, `- [ ]*`, is understood in every Markdown task, so nothing is left to refine. */
export const kiro: MarkdownFormat = {
  name: 'kiro',
  recognises: (page) => page.boxes.every((box) => /^\d+\.[\d.]* /.test(box.title)),
};

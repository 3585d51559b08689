import picomatch from 'picomatch';

/**
 * As in .gitignore: a folder covers what is in it, a pattern with no slash matches at any depth, and `!` takes back
 * what an earlier pattern matched.
 */
export function pathMatcher(globs: string[]): (path: string) => boolean {
  const rules = globs.map((glob) => ({ negated: glob.startsWith('!'), matches: matcherOf(glob.replace(/^!/, '')) }));
  return (path) => rules.findLast((rule) => rule.matches(path))?.negated === false;
}

function matcherOf(glob: string): (path: string) => boolean {
  // Left bare, these would act as in a regular expression, and `app/(shop)` is a common folder.
  const trimmed = glob.replace(/\/$/, '').replace(/(?<!\\)[()|]/g, '\\$&');
  const pattern = trimmed.includes('/') ? trimmed.replace(/^\.?\//, '') : `**/${trimmed}`;
  return picomatch(pattern ? [pattern, `${pattern}/**`] : [], { dot: true, nonegate: true });
}

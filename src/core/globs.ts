import picomatch from 'picomatch';

/** As in .gitignore: a folder covers what is in it, and a pattern with no slash matches at any depth. */
export function pathMatcher(globs: string[]): (path: string) => boolean {
  const patterns = globs.flatMap((glob) => {
    const trimmed = glob.replace(/\/$/, '');
    const pattern = trimmed.includes('/') ? trimmed.replace(/^\.?\//, '') : `**/${trimmed}`;
    return pattern ? [pattern, `${pattern}/**`] : [];
  });
  const matches = picomatch(patterns, { dot: true });
  return (path) => matches(path);
}

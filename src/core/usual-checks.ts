/** The text of a file at the project's root; undefined if there is none. */
export type RootReader = (name: string) => string | undefined;

const DOES_NOTHING = /^\s*(echo\b[^&;|]*|true|:|exit \d)?(\s*(&&|;)\s*(exit \d|true))?\s*$/;

/** The project's usual test command, if it has a real one. */
export function usualChecks(read: RootReader, files: string[]): string[] {
  const has = (pattern: RegExp) => files.some((path) => pattern.test(path));
  if (isRealScript(scriptsIn(read('package.json')).test)) return [`${packageManager(read)} test`];
  if (read('Cargo.toml') !== undefined) return ['cargo test'];
  if (read('go.mod') !== undefined && has(/_test\.go$/)) return ['go test ./...'];
  if (/^test\s*:(?!=)/m.test(read('GNUmakefile') ?? read('Makefile') ?? read('makefile') ?? '')) return ['make test'];
  if (has(/(^|\/)(test_[^/]*|[^/]*_test)\.py$/)) return ['pytest'];
  return [];
}

/** Whether a change to this path could give a project its first test command. */
export function mayBringChecks(path: string): boolean {
  return /^(package\.json|Cargo\.toml|go\.mod|(GNUm|M|m)akefile)$|_test\.(go|py)$|(^|\/)test_[^/]*\.py$/.test(path);
}

export function isRealScript(script: unknown): script is string {
  return typeof script === 'string' && !DOES_NOTHING.test(script.slice(0, 1_000));
}

export function manifestIn(packageJson: string | undefined): Record<string, unknown> {
  try {
    return { ...JSON.parse(packageJson?.replace(/^\uFEFF/, '') ?? '{}') };
  } catch {
    return {};
  }
}

export function scriptsIn(packageJson: string | undefined): Record<string, unknown> {
  const { scripts } = manifestIn(packageJson);
  return typeof scripts === 'object' ? { ...scripts } : {};
}

function packageManager(read: RootReader): string {
  const declared = /^(pnpm|yarn|npm)@/.exec(String(manifestIn(read('package.json')).packageManager))?.[1];
  if (declared) return declared;
  if (read('pnpm-lock.yaml') !== undefined) return 'pnpm';
  return read('yarn.lock') === undefined ? 'npm' : 'yarn';
}

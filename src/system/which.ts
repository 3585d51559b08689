import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';

/** Relative PATH entries are passed over, so that a repository cannot supply the program. */
export function which(program: string, searchPath = process.env.PATH ?? ''): string | undefined {
  return searchPath
    .split(delimiter)
    .filter((folder) => isAbsolute(folder))
    .map((folder) => join(folder, program))
    .find(isExecutableFile);
}

/** For the system's own tools, which are found even under cron's PATH or an odd one. */
export function systemToolsPath(): string {
  return `/usr/bin:/bin:${process.env.PATH}`;
}

function isExecutableFile(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

import { readFileSync } from 'node:fs';
import { parseEnv } from 'node:util';
import { codeOf, UsageError } from '../core/errors.ts';
import { decode } from '../tasks/text.ts';

const MAX_MEGABYTES = 1;

export function readEnvFile(path: string): Record<string, string> {
  let bytes: Buffer;
  try {
    bytes = readFileSync(path);
  } catch (error) {
    throw new UsageError(
      `The --env-file ${path} could not be read (${codeOf(error)}).`,
      'Make it, with a line such as ANTHROPIC_API_KEY=... for each variable, and chmod 600 it.',
    );
  }
  return parseEnv(decode(path, bytes, MAX_MEGABYTES).text) as Record<string, string>;
}

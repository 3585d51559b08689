import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type ParseError, parse as parseJsonc } from 'jsonc-parser';
import { codeOf, UsageError } from '../core/errors.ts';
import { type JsonObject, objectAt } from './json.ts';

/** One of the user's settings files. A broken one is refused: passing over it could send a key to the wrong host. */
export function readSettings(path: string, parse: (text: string) => unknown = parseJsonWithComments): JsonObject {
  const text = readUserFile(path);
  if (!text?.trim()) return {};
  try {
    return objectAt(parse(text));
  } catch {
    // A parser's message quotes the file, which may hold a key.
    throw new UsageError(`${path} has a syntax error.`, 'Mend it: loopctl reads the agent’s provider from it.');
  }
}

export function readUserFile(path: string): string | undefined {
  try {
    return new TextDecoder().decode(readFileSync(path));
  } catch (error) {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return undefined;
    throw new UsageError(`${path} cannot be read (${codeOf(error)}).`, 'Make it a file that you can read.');
  }
}

/** For Setup.copies: each of `names`, from the user's folder to the same name in a folder of the private home. */
export function copiesOf(userFolder: string, privateFolder: string, names: string[]): Record<string, string> {
  return Object.fromEntries(names.map((name) => [`${privateFolder}/${name}`, join(userFolder, name)]));
}

function parseJsonWithComments(text: string): unknown {
  const errors: ParseError[] = [];
  const value = parseJsonc(text, errors, { allowTrailingComma: true });
  if (errors.length > 0) throw new SyntaxError();
  return value;
}

import parseDuration from 'parse-duration';
import { array, custom, pipe, transform, type ZodMiniType } from 'zod/mini';

/** Node's timers fire at once when they are set further off than this. */
const LONGEST_DURATION = 2 ** 31 - 1;
const DECIMAL = /^\d+(\.\d+)?$/;
const DURATION_PART = /\d+(?:\.\d+)? ?[a-z]+ ?/gi;

/** A schema from a reader that gives undefined for a bad value. `expected` completes "Write ...". */
function value<T>(expected: string, read: (input: unknown) => T | undefined) {
  return pipe(
    custom((input) => read(input) !== undefined, expected),
    transform((input) => read(input) as T),
  );
}

function numeric(expected: string, isValid: (number: number) => boolean) {
  return value(expected, (input) => {
    const number = typeof input === 'string' && DECIMAL.test(input) ? Number(input) : input;
    return typeof number === 'number' && Number.isFinite(number) && isValid(number) ? number : undefined;
  });
}

export function matching(expected: string, isValid: (text: string) => boolean) {
  return value(expected, (input) => {
    return typeof input === 'string' && input.trim() !== '' && isValid(input) ? input : undefined;
  });
}

export function oneOf<const T extends string>(names: readonly T[], expected = `one of ${names.join(', ')}`) {
  return value(expected, (input) => names.find((name) => name === input));
}

/** One value stands for a list of one. */
export function listOf<T>(element: ZodMiniType<T>) {
  return pipe(
    transform((input): unknown[] => (Array.isArray(input) ? input : [input])),
    array(element),
  );
}

export const text = matching('some text, in quotes if YAML could take it for anything else', () => true);
export const command = matching('a command, in quotes if YAML could take it for anything else', () => true);
export const count = numeric('a whole number above 0, such as 20', (n) => Number.isSafeInteger(n) && n > 0);
export const dollars = numeric('a number of dollars above 0, such as 20 or 2.50', (n) => n > 0);
export const price = numeric('a number of dollars per million tokens, such as 3', (n) => n >= 0);
export const port = numeric('a port from 1 to 65535', (n) => Number.isInteger(n) && n >= 1 && n <= 65_535);

export const duration = value('a time above 0 with a unit, such as 90s, 30m or 8h, up to 24d', (input) => {
  // The library skips what it does not know, and would read "1,5h" as 15 hours.
  if (typeof input !== 'string' || input.length > 100 || input.replace(DURATION_PART, '') !== '') return undefined;
  if (input.match(DURATION_PART)?.some((part) => parseDuration(part) === null)) return undefined;
  const milliseconds = Math.round(parseDuration(input) ?? 0);
  return milliseconds > 0 && milliseconds <= LONGEST_DURATION ? milliseconds : undefined;
});

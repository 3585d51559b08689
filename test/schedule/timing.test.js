import { expect, test } from 'vitest';
import { UsageError } from '../../src/core/errors.ts';
import { nextFirings, parseTiming } from '../../src/schedule/timing.ts';

test.each([
  [' 0  2 * * * ', '0 2 * * *'],
  ['@weekly', '0 0 * * 0'],
  ['*/15 9-17 * JAN-mar mon-fri', '*/15 9-17 * 1,2,3 1,2,3,4,5'],
  ['0 0 * * 5-7', '0 0 * * 0,5,6'],
])('%j is written as %j', (typed, plain) => {
  expect(parseTiming(typed).expression).toBe(plain);
});

test.each([
  ['', 'five fields'],
  ['@reboot', 'five fields'],
  ['0 0 2 * * *', 'five fields'],
  ['0 2 * * *\n* * * * * id', 'five fields'],
  ['0 2 * * *;id', 'no value, range or step'],
  ['0 2 L * *', 'no value, range or step'],
  ['0 2 * * 5#2', 'no value, range or step'],
  ['5/10 * * * *', 'no value, range or step'],
  ['61 * * * *', 'Invalid value for minute'],
  ['*/0 * * * *', 'not valid'],
  ['0 9-5 * * *', 'not valid'],
  ['0 0 * * fun', 'not valid'],
  ['0 0 30 2 *', 'never fires'],
  ['0 0 */2 * mon', 'schedulers disagree'],
])('%j is refused', (typed, why) => {
  expect(() => parseTiming(typed)).toThrow(UsageError);
  expect(() => parseTiming(typed)).toThrow(why);
});

test('with a day and a weekday, either fires', () => {
  const firings = nextFirings(parseTiming('30 2 6 * mon'), Date.UTC(2027, 0, 2), 'UTC');
  expect(firings.map((date) => date.toISOString().slice(0, 16))).toEqual([
    '2027-01-04T02:30',
    '2027-01-06T02:30',
    '2027-01-11T02:30',
  ]);
});

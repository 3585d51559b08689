import { Cron, CronPattern } from 'croner';
import { messageOf, UsageError } from '../core/errors.ts';
import { quoted } from '../core/text.ts';

/** A cron expression. Each list holds the values that match, and is unset for `*`. */
export interface Timing {
  /** Five fields, in the plain form that cron, GitHub and Kubernetes all read alike. */
  expression: string;
  minutes?: number[];
  hours?: number[];
  days?: number[];
  months?: number[];
  /** 0 is Sunday. */
  weekdays?: number[];
}

const NICKNAMES: Record<string, string> = {
  '@hourly': '0 * * * *',
  '@daily': '0 0 * * *',
  '@midnight': '0 0 * * *',
  '@weekly': '0 0 * * 0',
  '@monthly': '0 0 1 * *',
  '@yearly': '0 0 1 1 *',
  '@annually': '0 0 1 1 *',
};
const VALUE = String.raw`(\d\d?|[a-z]{3})`;
const PART = new RegExp(String.raw`^(${VALUE}|(\*|${VALUE}-${VALUE})(/\d\d?)?)$`, 'i');
const HOW_TO_WRITE = 'Give minute, hour, day, month and weekday, in quotes: --cron "0 2 * * *" is 02:00 every day.';

export function parseTiming(typed: string): Timing {
  const refusal = (why: string, fix = HOW_TO_WRITE) => new UsageError(`--cron ${quoted(typed)} ${why}.`, fix);
  const fields = (NICKNAMES[typed.trim()] ?? typed).trim().split(/\s+/);
  if (fields.length !== 5) throw refusal('does not have five fields');
  const oddPart = fields.flatMap((field) => field.split(',')).find((part) => !PART.test(part));
  if (oddPart !== undefined) throw refusal(`has ${quoted(oddPart)}, which is no value, range or step of cron`);

  let pattern: CronPattern;
  try {
    pattern = new CronPattern(fields.join(' '));
  } catch (error) {
    throw refusal(`is not valid: ${messageOf(error).replace(/^CronPattern: |\.$/g, '')}`);
  }
  const [minute, hour, day = '', month = '', weekday = ''] = fields;
  if (day !== '*' && weekday !== '*' && `${day}${weekday}`.includes('*')) {
    throw refusal(
      'restricts both day and weekday with a * in one of them, and schedulers disagree on what that means',
      'Write that field as a range, such as 1-31/2. It then fires when either field matches.',
    );
  }

  const months = valuesOf(month, pattern.month, 1);
  const weekdays = valuesOf(weekday, pattern.dayOfWeek, 0);
  // Not every scheduler reads names in ranges, or 7 for Sunday.
  const plainMonth = /[a-z]/i.test(month) ? months?.join() : month;
  const plainWeekday = /[a-z7]/i.test(weekday) ? weekdays?.join() : weekday;
  const timing = {
    expression: [minute, hour, day, plainMonth, plainWeekday].join(' '),
    minutes: valuesOf(minute, pattern.minute, 0),
    hours: valuesOf(hour, pattern.hour, 0),
    days: valuesOf(day, pattern.day, 1),
    months,
    weekdays,
  };
  if (nextFirings(timing, 0).length === 0) throw refusal('never fires', 'Choose a day that the month has.');
  return timing;
}

/** In the machine's time zone, unless one is given. */
export function nextFirings({ expression }: Timing, now: number, timezone?: string): Date[] {
  return new Cron(expression, { timezone }).nextRuns(3, new Date(now));
}

/** With both a day and a weekday, cron fires on either. systemd and launchd need a rule for each. */
export function alternativesOf(timing: Timing): Timing[] {
  if (!timing.days || !timing.weekdays) return [timing];
  return [
    { ...timing, weekdays: undefined },
    { ...timing, days: undefined },
  ];
}

function valuesOf(field: string | undefined, matches: number[], first: number): number[] | undefined {
  return field === '*' ? undefined : matches.flatMap((match, index) => (match ? index + first : []));
}

import Mustache from 'mustache';
import { UsageError } from '../core/errors.ts';
import { firingCommand, type LocalSchedule, labelOf, render } from './schedule.ts';
import { alternativesOf, type Timing } from './timing.ts';

type Interval = { key: string; value: number }[];

const MOST_INTERVALS = 1_000;

export function launchdPlist(schedule: LocalSchedule): string {
  const view = {
    label: labelOf(schedule.name, schedule.taskFile),
    command: firingCommand(schedule),
    intervals: alternativesOf(schedule.timing)
      .flatMap(intervalsOf)
      .map((fields) => ({ fields })),
  };
  return render('launchd.plist.mustache', view, (value) => Mustache.escape(String(value)).replaceAll('&#x2F;', '/'));
}

/** launchd has no lists, ranges or steps, so each combination is spelt out. */
function intervalsOf({ minutes, hours, days, months, weekdays }: Timing): Interval[] {
  const fields = { Month: months, Day: days, Weekday: weekdays, Hour: hours, Minute: minutes };
  let intervals: Interval[] = [[]];
  for (const [key, values] of Object.entries(fields)) {
    if (values) intervals = intervals.flatMap((interval) => values.map((value) => [...interval, { key, value }]));
    if (intervals.length > MOST_INTERVALS) {
      throw new UsageError(
        `launchd has no ranges or steps, and this expression would take more than ${MOST_INTERVALS} entries.`,
        'Use * for more of the fields, or use cron.',
      );
    }
  }
  return intervals;
}

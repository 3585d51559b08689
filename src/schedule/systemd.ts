import { firingCommand, type LocalSchedule, labelOf, ROUTINE_EXIT_CODES, render } from './schedule.ts';
import { alternativesOf, type Timing } from './timing.ts';

const WEEKDAYS = ['Sun', 'Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat'];

export function systemdUnits(schedule: LocalSchedule): string {
  return render('systemd.mustache', {
    label: labelOf(schedule.name, schedule.taskFile),
    name: schedule.name,
    // systemd reads % as a specifier and $ as a variable, even in quotes.
    command: firingCommand(schedule).replace(/[\\"]/g, '\\$&').replace(/[%$]/g, '$&$&'),
    calendars: alternativesOf(schedule.timing).map(calendarEvent),
    routineExitCodes: ROUTINE_EXIT_CODES.join(' '),
  });
}

function calendarEvent({ minutes, hours, days, months, weekdays }: Timing): string {
  const field = (values?: number[]) => values?.map((value) => String(value).padStart(2, '0')).join() ?? '*';
  const dateAndTime = `*-${field(months)}-${field(days)} ${field(hours)}:${field(minutes)}:00`;
  return weekdays ? `${weekdays.map((day) => WEEKDAYS[day]).join()} ${dateAndTime}` : dateAndTime;
}

import { UsageError } from '../core/errors.ts';
import { firingCommand, type LocalSchedule, labelOf } from './schedule.ts';

export interface CronEntry {
  label: string;
  taskFile: string;
  expression: string;
}

/** Vixie cron, on Debian and macOS, holds a command in 1,000 bytes. */
const LONGEST_COMMAND_BYTES = 990;
const HEADING = /^# (loopctl-[a-z0-9-]+) runs (\/.*)$/;

/** A comment that names the task, and the entry. Both carry the label, so each can be told from the user's lines. */
export function cronLines(schedule: LocalSchedule, command = firingCommand(schedule)): string {
  if (!fitsInCrontab(schedule, command)) {
    throw new UsageError(
      'With its PATH and flags, the command is longer than a crontab allows.',
      'Shorten PATH for this command, or leave out --print: loopctl then installs it as a script.',
    );
  }
  const heading = `# ${labelOf(schedule.name, schedule.taskFile)} runs ${schedule.taskFile}`;
  return `${heading}\n${schedule.timing.expression} ${commandField(schedule, command)}\n`;
}

export function fitsInCrontab(schedule: LocalSchedule, command = firingCommand(schedule)): boolean {
  return Buffer.byteLength(commandField(schedule, command)) <= LONGEST_COMMAND_BYTES;
}

/** Those that are live: an entry that the user has deleted or commented out is not. */
export function entriesIn(crontab: Buffer): CronEntry[] {
  const lines = crontab.toString().split('\n');
  return lines.flatMap((heading) => {
    const [, label, taskFile] = HEADING.exec(heading) ?? [];
    if (!label || !taskFile) return [];
    const entry = lines.find((line) => isEntry(line, label) && !/^\s*#/.test(line));
    const expression = entry && /^\s*(@\w+|(\S+\s+){4}\S+)/.exec(entry)?.[1];
    return expression ? { label, taskFile, expression } : [];
  });
}

export function withoutEntry(crontab: Buffer, label: string): Buffer {
  // Latin-1 carries any bytes through unchanged.
  const lines = crontab.toString('latin1').match(/[^\n]+\n?|\n/g) ?? [];
  const isOurs = (line: string) => line.startsWith(`# ${label} runs `) || isEntry(line, label);
  const kept = lines.filter((line) => !isOurs(line)).map((line) => (line.endsWith('\n') ? line : `${line}\n`));
  return Buffer.from(kept.join(''), 'latin1');
}

function isEntry(line: string, label: string): boolean {
  return line.trimEnd().endsWith(` # ${label}`);
}

// cron ends the command at a bare %, and some crons halve a pair of backslashes. Both occur only inside single quotes.
function commandField({ name, taskFile }: LocalSchedule, command: string): string {
  const escaped = command.replaceAll('\\', "\\''").replaceAll('%', "'\\%'");
  return `${escaped} # ${labelOf(name, taskFile)}`;
}

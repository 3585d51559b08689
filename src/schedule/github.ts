import { UsageError } from '../core/errors.ts';
import { type HostedSchedule, labelOf, ROUTINE_EXIT_CODES, render, shellWords } from './schedule.ts';
import type { Timing } from './timing.ts';

const SHORTEST_GAP_MINUTES = 5;

export function githubWorkflow({ name, timing, args, base, remote, packages, secrets }: HostedSchedule): string {
  if (firesTooOften(timing)) {
    throw new UsageError(
      `GitHub Actions does not fire more often than every ${SHORTEST_GAP_MINUTES} minutes.`,
      'Choose a sparser expression, such as "*/15 * * * *".',
    );
  }
  return render('github.yaml.mustache', {
    label: labelOf(name, name),
    name,
    expression: timing.expression,
    base: scriptWords(base),
    remote: remote !== 'origin' && scriptWords(remote),
    packages: packages.join(' '),
    secrets,
    args: scriptWords(...args),
    routineExitCodes: ROUTINE_EXIT_CODES.join('|'),
  });
}

// GitHub evaluates its expressions before the shell sees any quotes.
function scriptWords(...words: string[]): string {
  return shellWords(...words).replaceAll('${{', () => "$''{{");
}

function firesTooOften({ minutes, hours }: Timing): boolean {
  if (!minutes) return true;
  const hasAdjacentHours = hours?.some((hour) => hours.includes((hour + 1) % 24)) ?? true;
  const times = hasAdjacentHours ? [...minutes, ...minutes.map((minute) => minute + 60)] : minutes;
  return times.some((time) => times.some((later) => later > time && later - time < SHORTEST_GAP_MINUTES));
}

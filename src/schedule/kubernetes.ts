import { type HostedSchedule, labelOf, ROUTINE_EXIT_CODES, render, shellWords } from './schedule.ts';

export function kubernetesCronJob(schedule: HostedSchedule): string {
  const { name, repository, timing, args, base, remote, packages, secrets } = schedule;
  return render('kubernetes.yaml.mustache', {
    label: labelOf(`${repository}-${name}`, `${repository}/${name}`),
    expression: timing.expression,
    base: scriptWords(base),
    remote: scriptWords(remote),
    packages: packages.join(' '),
    secrets: secrets.join(', '),
    args: scriptWords(...args),
    routineExitCodes: ROUTINE_EXIT_CODES.join('|'),
  });
}

// Kubernetes puts variables in place of $(NAME), and reads $$ as $.
function scriptWords(...words: string[]): string {
  return shellWords(...words).replaceAll('$', () => '$$');
}

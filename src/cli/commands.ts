import { type Command, Option } from 'commander';
import { addRunFlags } from './run-flags.ts';

/** Each command is loaded only when it is called, which keeps the others quick. */
export function addCommands(program: Command): void {
  const command = (usage: string, description: string) => program.command(usage).description(description);
  const onRun = (usage: string, description: string) =>
    command(usage, description).option('--remote <name>', 'the git remote that the run lives in; remembered');

  program.commandsGroup('Work:');
  addRunFlags(command('run <task>', 'start the run of a task, or continue it'))
    .option('--fresh', 'start over, and keep the old branch under another name')
    .option('--scheduled', 'as a schedule fires it: with a daily ceiling of limits.daily_usd, or else limits.usd')
    .option('--dry-run', 'show agent, checks, limits, items and the first prompt, and start nothing')
    .option('--json', 'print the status as JSON on stdout')
    .action(exiting(async (task, options) => (await import('./run.ts')).run(task, options)));
  addRunFlags(command('resume [task]', 'as run, and give a stopped, stalled or blocked run another try'))
    .option('--json', 'print the status as JSON on stdout')
    .action(exiting(async (task, options) => (await import('./run.ts')).run(task, { ...options, retry: true })));
  onRun('steer [task]', 'give guidance to the next iteration')
    .requiredOption('-m, --message <text>', 'what to tell the agent')
    .action(exiting(async (task, options) => (await import('./steer.ts')).steer(task, options)));
  onRun('stop [task]', 'stop after this iteration')
    .option('--now', 'stop at once, and keep the work so far')
    .action(exiting(async (task, options) => (await import('./stop.ts')).stop(task, options)));
  onRun('approve [task]', 'review the command that the agent asks for, and run it once').action(
    exiting(async (task, options) => (await import('./approve.ts')).approve(task, options)),
  );
  onRun('deny [task]', 'refuse the command that the agent asks for')
    .option('-m, --message <text>', 'a reason to give the agent')
    .action(exiting(async (task, options) => (await import('./deny.ts')).deny(task, options)));

  program.commandsGroup('Review:');
  onRun('status [task]', 'show where runs stand')
    .option('--json', 'print JSON')
    .action(exiting(async (task, options) => (await import('./status.ts')).status(task, options)));
  onRun('log [task]', 'show what happened')
    .option('-f, --follow', 'keep printing while the run is at work')
    .option('--iteration <n>', 'show one iteration: prompt, transcript and check output')
    .option('--json', 'print JSON')
    .action(exiting(async (task, options) => (await import('./log.ts')).log(task, options)));
  onRun('diff [task]', 'show what the run changed')
    .option('--stat', 'only the files and their counts')
    .action(exiting(async (task, options) => (await import('./diff.ts')).diff(task, options)));
  onRun('report [task]', 'write one self-contained HTML page')
    .option('-o, --output <file>', 'where to write it')
    .action(exiting(async (task, options) => (await import('./report.ts')).report(task, options)));
  onRun('merge [task]', "bring the run's work to its base")
    .option('--squash', 'as one commit')
    .action(exiting(async (task, options) => (await import('./merge.ts')).merge(task, options)));
  onRun('discard [task]', "put the run's work aside, recoverably").action(
    exiting(async (task, options) => (await import('./discard.ts')).discard(task, options)),
  );

  program.commandsGroup('Set up:');
  command('init', 'write a starter config and task').action(exiting(async () => (await import('./init.ts')).init()));
  const targets = ['cron', 'systemd', 'launchd', 'github', 'kubernetes'];
  const scheduling = command('schedule [task]', 'run a task from cron or another scheduler')
    .option('--cron <expression>', 'when to fire, such as "0 2 * * *"')
    .addOption(new Option('--print <target>', 'print the schedule, and install nothing').choices(targets))
    .addOption(new Option('--list', 'list the schedules in your crontab').conflicts(['cron', 'print', 'remove']))
    .addOption(new Option('--remove', "remove the task's schedule from your crontab").conflicts(['cron', 'print']));
  addRunFlags(scheduling).action(
    exiting(async (task, options) => (await import('./schedule.ts')).schedule(task, options)),
  );
  command('doctor', 'try git, agent, login, meter and sandbox')
    .option('--agent <name>', 'the agent to try')
    .option('--model <name>', 'the model to ask')
    .option('--no-sandbox', 'try them without the sandbox')
    .action(exiting(async (options) => (await import('./doctor.ts')).doctor(options)));
  command('demo', 'run the bundled example, which needs no agent or key').action(
    exiting(async () => (await import('./demo.ts')).demo()),
  );
}

type Action = Parameters<Command['action']>[0];

function exiting(action: (...args: Parameters<Action>) => Promise<number>): Action {
  return async (...args) => {
    process.exitCode = await action(...args);
  };
}

import { Command, CommanderError } from 'commander';
import packageJson from '../../package.json' with { type: 'json' };
import { EXIT_USAGE } from '../core/outcome.ts';
import { addCommands } from './commands.ts';

const EXAMPLE = `Examples:
  loopctl run task.md                  work on task.md until it is done, on the branch loop/task
  loopctl run task.md --max-usd 5      spend no more than $5 on it
  loopctl merge                        bring the work to your branch
`;

export async function main(argv: string[]): Promise<void> {
  // A reader that has seen enough, such as head, is no failure.
  process.stdout.on('error', () => {});
  const program = new Command('loopctl')
    .description(packageJson.description)
    .version(packageJson.version)
    .addHelpText('before', EXAMPLE)
    .showHelpAfterError('Add --help to see what it takes.')
    .exitOverride();
  addCommands(program);
  try {
    await program.parseAsync(argv);
  } catch (error) {
    if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : EXIT_USAGE;
    else process.exitCode = (await import('./failure.ts')).reportFailure(error);
  }
}

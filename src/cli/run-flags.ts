import type { Command } from 'commander';
import type { Flags } from '../config/flags.ts';

export interface RunOptions extends Flags {
  /** False for --no-sandbox. */
  sandbox?: boolean;
  quiet?: boolean;
  json?: boolean;
  fresh?: boolean;
  dryRun?: boolean;
  /** `resume`, and not a bare `run`. */
  retry?: boolean;
  /** A scheduler started it. */
  scheduled?: boolean;
  envFile?: string;
}

export function addRunFlags(command: Command): Command {
  const collect = (value: string, earlier: string[] = []) => [...earlier, value];
  return command
    .option('--agent <name>', 'claude, codex, gemini or opencode (default: the first on PATH)')
    .option('--agent-command <command>', 'any other program, which gets the prompt on stdin')
    .option('--model <model>', "the agent's model")
    .option('--check <command>', "a command that must pass; repeats (default: the project's tests)", collect)
    .option('--until <command>', 'a command whose success is the goal')
    .option('--max-iterations <n>', 'iterations in the whole run (default: 20)')
    .option('--max-usd <dollars>', 'spend in the whole run (default: 20)')
    .option('--max-tokens <n>', 'tokens in the whole run')
    .option('--max-time <duration>', 'working time in the whole run (default: 8h)')
    .option('--items <file>', 'the file that holds the items of a prose task')
    .option('--base <branch>', 'the branch to start from and merge into (default: the current one)')
    .option('--jobs <n>', 'how many independent items to work on at once (default: 1)')
    .option('--remote <name>', 'keep the run in this git remote, so that any clone can continue it')
    .option('--include-uncommitted', 'start with your uncommitted work too')
    .option('--env-file <file>', 'read keys and other variables from this file')
    .option('--no-sandbox', 'let the agent reach all that you can')
    .option('--quiet', 'print nothing but an ending that needs attention');
}

/** The flags that later processes of the run go by. */
export function recordedFlags(options: RunOptions): Flags {
  const { sandbox, quiet, json, fresh, dryRun, retry, scheduled, envFile, remote, ...flags } = options;
  return flags;
}

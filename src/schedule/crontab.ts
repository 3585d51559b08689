import { UsageError } from '../core/errors.ts';
import { oneLine } from '../core/text.ts';
import { type ProgramResult, runProgram } from '../system/program.ts';
import { which } from '../system/which.ts';

export async function readCrontab(): Promise<Buffer> {
  const result = await crontab(['-l']);
  if (result.code === 0) return result.stdout;
  // To take any other failure for an empty crontab would wipe the user's entries.
  if (/no crontab for|can't open .*No such file/.test(result.stderr)) return Buffer.alloc(0);
  throw refusal('read', result);
}

export async function writeCrontab(content: Buffer): Promise<void> {
  const result = await crontab(['-'], content);
  if (result.code !== 0) throw refusal('written', result);
}

function crontab(args: string[], input?: Buffer): Promise<ProgramResult> {
  const program = which('crontab');
  if (!program) {
    throw new UsageError('crontab is not on PATH.', 'Install cron, or use --print systemd or --print launchd.');
  }
  return runProgram(program, args, { input, env: { ...process.env, LC_ALL: 'C' } });
}

function refusal(verb: string, { stderr }: ProgramResult): UsageError {
  return new UsageError(
    `Your crontab could not be ${verb}: ${oneLine(stderr, 400)}`,
    'Nothing was changed. Mend that, or use --print systemd or --print launchd.',
  );
}

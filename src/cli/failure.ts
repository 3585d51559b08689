import { codeOf, EnvironmentError, messageOf, UsageError } from '../core/errors.ts';
import { EXIT_FAILURE, EXIT_USAGE } from '../core/outcome.ts';
import { printable } from '../core/text.ts';

const FIXES: Record<string, string> = {
  ENOSPC: 'Make room on that disk',
  EDQUOT: 'Make room on that disk',
  EROFS: 'Make that path writable',
  EACCES: 'Mend the permissions of that path',
};

/** Prints the cause and the fix, with a stack trace only for a bug. Returns the exit code. */
export function reportFailure(error: unknown): number {
  const systemFix = FIXES[codeOf(error) ?? ''];
  if (error instanceof UsageError || error instanceof EnvironmentError) {
    console.error(printable(`error: ${error.message}\n${error.fix}`));
  } else if (systemFix) {
    console.error(
      printable(`error: ${messageOf(error)}\nNothing is lost. ${systemFix}, then run the same command again.`),
    );
  } else {
    console.error('loopctl failed, which is a bug. The work so far is kept.\n', error);
  }
  return error instanceof UsageError ? EXIT_USAGE : EXIT_FAILURE;
}

import type { User } from './adapter.ts';

const TIMEOUT_MS = 30_000;

/** Runs one of the user's own tools, outside the sandbox, for its output. Undefined if it fails. */
export async function ask(argv: [string, ...string[]], { env, home }: User, input = ''): Promise<string | undefined> {
  const { execa } = await import('execa');
  const [program, ...args] = argv;
  const options = { env, extendEnv: false, cwd: home, input, reject: false, timeout: TIMEOUT_MS };
  const { failed, stdout } = await execa(program, args, { ...options, stderr: 'ignore' });
  return failed ? undefined : stdout.trim();
}

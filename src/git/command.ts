import { EnvironmentError } from '../core/errors.ts';
import { oneLine } from '../core/text.ts';
import { type ProgramOptions, type ProgramResult, runProgram } from '../system/program.ts';

export type GitOptions = Omit<ProgramOptions, 'cwd'>;

// No hook runs for loopctl: a hooks folder in the tree may hold the agent's code.
const ALWAYS = ['-c', 'core.hooksPath=/dev/null', '-c', 'protocol.version=2'];

/** Git, bound to one folder and environment. */
export class Git {
  readonly directory: string;
  readonly #env: NodeJS.ProcessEnv;

  constructor(directory: string, env: NodeJS.ProcessEnv) {
    this.directory = directory;
    this.#env = env;
  }

  with(env: NodeJS.ProcessEnv, directory = this.directory): Git {
    return new Git(directory, { ...this.#env, ...env });
  }

  attempt(args: string[], options: GitOptions = {}): Promise<ProgramResult> {
    const env = { ...this.#env, ...options.env };
    return runProgram('git', [...ALWAYS, ...args], { ...options, cwd: this.directory, env });
  }

  async bytes(args: string[], options?: GitOptions): Promise<Buffer> {
    const result = await this.attempt(args, options);
    if (result.code !== 0) throw gitFailure(args, result);
    return result.stdout;
  }

  async text(args: string[], options?: GitOptions): Promise<string> {
    return (await this.bytes(args, options)).toString().trimEnd();
  }

  /** For output that -z separates. */
  async list(args: string[], options?: GitOptions): Promise<string[]> {
    return splitAtNul((await this.bytes(args, options)).toString());
  }

  /** Undefined if git says no. */
  async ask(args: string[], options?: GitOptions): Promise<string | undefined> {
    const { code, stdout } = await this.attempt(args, options);
    return code === 0 ? stdout.toString().trimEnd() : undefined;
  }
}

export function gitFailure(args: string[], { stderr }: ProgramResult): EnvironmentError {
  return new EnvironmentError(
    `git ${args.find((arg) => /^[a-z][a-z-]*$/.test(arg))} failed: ${oneLine(stderr, 600)}`,
    'Nothing is lost. Mend that, then run the same command again.',
  );
}

export function splitAtNul(text: string): string[] {
  return text.split('\0').slice(0, -1);
}

export function joinWithNul(entries: string[]): string {
  return entries.map((entry) => `${entry}\0`).join('');
}

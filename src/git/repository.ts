import fs from 'node:fs';
import { UsageError } from '../core/errors.ts';
import { oneLine } from '../core/text.ts';
import { which } from '../system/which.ts';
import { Git } from './command.ts';
import { INSTALL_GIT } from './version.ts';

const NEUTRAL = { GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined, GIT_OPTIONAL_LOCKS: '0' };

/** The user's repository, seen from their checkout. */
export class Repository {
  readonly root: string;
  /** Shared by all of its worktrees. */
  readonly gitDirectory: string;
  readonly git: Git;

  static async open(directory: string): Promise<Repository> {
    if (!which('git')) throw new UsageError('git is not on PATH.', INSTALL_GIT);
    const git = new Git(directory, { ...process.env, ...NEUTRAL });
    const found = await git.attempt(['rev-parse', '--path-format=absolute', '--show-toplevel', '--git-common-dir']);
    const [root, gitDirectory] = found.stdout.toString().split('\n').slice(-3);
    if (found.code === 0 && root && gitDirectory) return new Repository(git, root, gitDirectory);
    if (/dubious ownership/.test(found.stderr)) throw new UsageError(oneLine(found.stderr, 600), 'Do as git says.');
    throw new UsageError(
      `${directory} is not in a git repository, and loopctl keeps its work on a branch.`,
      'Change to your project, or run `git init` here.',
    );
  }

  private constructor(git: Git, root: string, gitDirectory: string) {
    this.root = fs.realpathSync(root);
    this.gitDirectory = fs.realpathSync(gitDirectory);
    this.git = git.with({}, this.root);
  }

  /** Undefined when HEAD is detached. */
  async currentBranch(): Promise<string | undefined> {
    return (await this.git.ask(['symbolic-ref', '--quiet', 'HEAD']))?.replace('refs/heads/', '');
  }

  commitOf(ref: string): Promise<string | undefined> {
    return this.git.ask(['rev-parse', '--quiet', '--verify', '--end-of-options', `${ref}^{commit}`]);
  }

  tipOf(branch: string): Promise<string | undefined> {
    return this.commitOf(`refs/heads/${branch}`);
  }

  async isAncestor(older: string, newer: string): Promise<boolean> {
    return (await this.git.ask(['merge-base', '--is-ancestor', older, newer])) !== undefined;
  }

  /** The worktree that has the branch checked out, if one has. */
  async checkoutOf(branch: string): Promise<string | undefined> {
    const lines = await this.git.list(['worktree', 'list', '--porcelain', '-z']);
    const position = lines.indexOf(`branch refs/heads/${branch}`);
    const heading = lines.findLast((line, index) => index < position && line.startsWith('worktree '));
    const path = heading?.slice('worktree '.length);
    return path && fs.existsSync(path) ? path : undefined;
  }

  async config(...scope: string[]): Promise<[key: string, value: string][]> {
    const entries = await this.git.list(['config', ...scope, '--list', '-z']);
    return entries.map((entry) => {
      const [key = '', ...lines] = entry.split('\n');
      return [key, lines.length > 0 ? lines.join('\n') : 'true'];
    });
  }

  /** Git that can commit, as the user if they have an identity and else as loopctl. */
  async committer(): Promise<Git> {
    const { name, email } = await this.identity();
    return this.git.with(identityVariables(name, email));
  }

  async identity(): Promise<{ name: string; email: string }> {
    const ident = await this.git.ask(['-c', 'user.useConfigOnly=true', 'var', 'GIT_AUTHOR_IDENT']);
    const [, name = 'loopctl', email = 'loopctl@localhost'] = /^(.+) <(.*)>/.exec(ident ?? '') ?? [];
    return { name, email };
  }
}

function identityVariables(name: string, email: string): NodeJS.ProcessEnv {
  return { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_COMMITTER_NAME: name, GIT_COMMITTER_EMAIL: email };
}

import fs from 'node:fs';
import { homedir } from 'node:os';
import { join, posix } from 'node:path';
import { pathMatcher } from '../core/globs.ts';
import { readIfPresent, replaceFile } from '../system/durable-file.ts';
import { writeHostileFile } from '../system/hostile-files.ts';
import type { Git } from './command.ts';
import type { Repository } from './repository.ts';
import { pathsIn, readFileAt } from './trees.ts';

const CARRIED_SETTING = /^(core\.(autocrlf|eol|ignorecase|precomposeunicode)|filter\.lfs\.\w+)$/;
const RULE_FILES = ['.gitignore', '.gitattributes'];
/** Parallel jobs all append to these. */
const JOINED_BY_UNION = '/progress.txt merge=union\n/NOTES.md merge=union\n';

/** Writes the store's own config. Of the user's it has only identity, line endings and LFS. */
export async function configureStore(
  repository: Repository,
  gitDirectory: string,
  objectFormat: string,
): Promise<void> {
  const [userConfig, { name, email }] = await Promise.all([repository.config(), repository.identity()]);
  const settings = [
    ...userConfig.filter(([key]) => CARRIED_SETTING.test(key)),
    ...Object.entries({
      ...formatSettings(objectFormat),
      'user.name': name,
      'user.email': email,
      'core.fsync': 'loose-object,pack',
      'core.safecrlf': 'false',
      'core.splitIndex': 'true',
      'splitIndex.sharedIndexExpire': 'now',
      'core.untrackedCache': 'true',
      'status.showUntrackedFiles': 'all',
      'checkout.workers': '0',
      'fetch.unpackLimit': '1',
      'gc.auto': '0',
      // LFS uses the objects that the user has. An .lfsconfig of the agent's cannot send it anywhere.
      'lfs.storage': join(repository.gitDirectory, 'lfs'),
      'lfs.url': 'file:///nonexistent',
      'lfs.skipdownloaderrors': 'true',
    }),
  ];
  for (const folder of ['objects', 'refs']) fs.mkdirSync(join(gitDirectory, folder), { recursive: true });
  replaceFile(join(gitDirectory, 'HEAD'), 'ref: refs/heads/unused\n');
  replaceFile(join(gitDirectory, 'config'), configText(settings));
  replaceFile(join(gitDirectory, 'info/attributes'), JOINED_BY_UNION);
}

function formatSettings(objectFormat: string): Record<string, string> {
  if (objectFormat === 'sha1') return { 'core.repositoryformatversion': '0' };
  return { 'core.repositoryformatversion': '1', 'extensions.objectformat': objectFormat };
}

export function objectFormatOf(commit: string): string {
  return commit.length === 40 ? 'sha1' : 'sha256';
}

export function configText(settings: string[][]): string {
  const quoted = (text: string) => `"${text.replace(/[\\"]/g, '\\$&').replaceAll('\n', '\\n')}"`;
  const lines = settings.map(([key = '', value = '']) => {
    const [section, ...rest] = key.split('.');
    const subsection = rest.length > 1 ? ` ${quoted(rest.slice(0, -1).join('.'))}` : '';
    return `[${section}${subsection}]\n\t${rest.at(-1)} = ${quoted(value)}\n`;
  });
  return lines.join('');
}

/** Keeps the ignore rules as they are at the start, out of the agent's reach. `git` works in the folder for them. */
export async function saveStartRules(repository: Repository, git: Git, start: string): Promise<string[]> {
  const files = await pathsIn(git, start);
  const rules = new Set([...RULE_FILES, ...files.filter((path) => RULE_FILES.includes(posix.basename(path)))]);
  for (const path of rules) {
    const committed = (await readFileAt(git, start, path)) ?? '';
    // What the user ignores without having committed the rule is no less private.
    const uncommitted = path.endsWith('.gitignore') ? (readIfPresent(join(repository.root, path)) ?? '') : '';
    writeHostileFile(git.directory, path, `${committed}\n${uncommitted}\n`);
  }
  return files;
}

/** The user's own excludes, and the dependency folders that git does not track. */
export async function excludesFor(repository: Repository, startFiles: string[], copy: string[]): Promise<string> {
  const configured = await repository.git.ask(['config', '--type=path', 'core.excludesFile']);
  const personal = configured ?? join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'git/ignore');
  const files = [personal, join(repository.gitDirectory, 'info/exclude')];
  const untracked = copy.filter((glob) => !startFiles.some(pathMatcher([glob])));
  return [...files.map((file) => readIfPresent(file) ?? ''), ...untracked, ''].join('\n');
}

import { simpleGit } from 'simple-git';

export interface UncommittedFile {
  path: string;
  /** It is in no commit yet. */
  isNew: boolean;
}

/** What the user has changed in a checkout, ignored files aside. It leaves their index as it is. */
export async function uncommittedFiles(checkout: string): Promise<UncommittedFile[]> {
  const allowEnvironment = Object.keys(process.env).filter((name) => name.startsWith('GIT_CONFIG'));
  const git = simpleGit(checkout, { binary: ['git', '--no-optional-locks'], allowEnvironment });
  const { files } = await git.status(['--no-renames', '--ignore-submodules=all']);
  return files.map(({ path, index }) => ({ path, isNew: index === '?' || index === 'A' }));
}

import { simpleGit } from 'simple-git';

export interface UncommittedFile {
  path: string;
  /** It is in no commit yet. */
  isNew: boolean;
}

/** What the user has changed in a checkout, ignored files aside. It leaves their index as it is. */
export async function uncommittedFiles(checkout: string): Promise<UncommittedFile[]> {
  const git = simpleGit(checkout).env({ ...process.env, GIT_OPTIONAL_LOCKS: '0' });
  const { files } = await git.status(['--no-renames', '--ignore-submodules=all']);
  return files.map(({ path, index }) => ({ path, isNew: index === '?' || index === 'A' }));
}

import fs from 'node:fs';
import { join, resolve } from 'node:path';
import { readIfPresent } from '../system/durable-file.ts';
import type { Repository } from './repository.ts';
import { configText, objectFormatOf } from './store-setup.ts';

const REACHES_REMOTES = /^(remote|credential|url|http|user|gpg|lfs)\.|^core\.(sshcommand|askpass)$/;

/** A new repository with `branch` at `commit`, and the user's remotes and credentials. It has no other ref. */
export async function checkOutCleanly(repository: Repository, branch: string, commit: string, directory: string) {
  const git = repository.git.with({}, directory);
  const format = `--object-format=${objectFormatOf(commit)}`;
  await git.text(['init', '--quiet', '--template=', format, `--initial-branch=${branch}`]);
  const own = (path: string) => join(directory, '.git', path);
  fs.writeFileSync(own('objects/info/alternates'), `${join(repository.gitDirectory, 'objects')}\n`);
  const shallow = readIfPresent(join(repository.gitDirectory, 'shallow'));
  if (shallow) fs.writeFileSync(own('shallow'), shallow);

  const settings = (await repository.config('--local', '--includes')).filter(([key]) => REACHES_REMOTES.test(key));
  const extra = { 'push.default': 'current', 'lfs.storage': join(repository.gitDirectory, 'lfs') };
  const anchored = settings.map(([key, value]) => [
    key,
    isLocalUrl(key, value) ? resolve(repository.root, value) : value,
  ]);
  fs.appendFileSync(own('config'), configText([...anchored, ...Object.entries(extra)]));
  await git.text(['reset', '--quiet', '--hard', commit]);
}

function isLocalUrl(key: string, value: string): boolean {
  return /^remote\..*\.(push)?url$/.test(key) && !/^[^/]*:|^~/.test(value);
}

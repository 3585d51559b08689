import fs from 'node:fs';
import { join } from 'node:path';
import { writeHostileFile } from '../system/hostile-files.ts';
import type { Setup } from './adapter.ts';
import { lendLogin } from './login.ts';

const LEFT_BEHIND =
  /^(\.env.*|\.git|\.venv|\.npmrc|\.netrc|node_modules|(auth|credentials|token)\.json|.*\.(pem|key))$/;
const LARGEST_COPY = 5 * 1024 * 1024;
const SHORTEST_KEY = 8;

/** Fills a private home. Only what the adapter lists goes in, less anything that holds the user's key. */
export async function furnish({ copies, files, access }: Setup, home: string): Promise<void> {
  const key = ('route' in access && access.route.key?.value) || '';
  const holdsKey = (content: Buffer) => key.length >= SHORTEST_KEY && content.includes(key);

  for (const [destination, source] of Object.entries(copies)) {
    for (const { path, content, mode } of filesUnder(source, destination, [])) {
      if (!holdsKey(content)) writeHostileFile(home, path, content, mode);
    }
  }
  for (const [path, content] of Object.entries(files)) writeHostileFile(home, path, content, 0o600);
  if (access.login) await lendLogin(access.login, home);
}

interface Copy {
  path: string;
  content: Buffer;
  mode: number;
}

// Links are followed, since people keep these files in a dotfiles repository, which the sandbox does not show.
function* filesUnder(source: string, path: string, ancestors: string[]): Generator<Copy> {
  const real = readablePath(source);
  if (!real || ancestors.includes(real)) return;
  const stats = fs.statSync(real);
  if (stats.isFile() && stats.size <= LARGEST_COPY) {
    yield { path, content: fs.readFileSync(real), mode: (stats.mode & 0o700) | 0o600 };
  } else if (stats.isDirectory()) {
    for (const name of fs.readdirSync(real).filter((entry) => !LEFT_BEHIND.test(entry))) {
      yield* filesUnder(join(real, name), `${path}/${name}`, [...ancestors, real]);
    }
  }
}

function readablePath(path: string): string | undefined {
  try {
    fs.accessSync(path, fs.constants.R_OK);
    return fs.realpathSync(path);
  } catch {
    return undefined;
  }
}

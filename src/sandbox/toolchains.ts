import { existsSync } from 'node:fs';
import { basename, dirname, isAbsolute, join } from 'node:path';
import type { Environment, User } from './options.ts';
import { entriesOf, isWithin, realPath, statOf } from './paths.ts';

/** Where version managers and installers keep programs: the variable that says so, and the usual places. */
const MANAGERS: Record<string, string[]> = {
  ASDF_DATA_DIR: ['.asdf'],
  ASDF_DIR: [],
  DOTNET_ROOT: [],
  FNM_DIR: ['.local/share/fnm', '.fnm'],
  GOENV_ROOT: ['.goenv'],
  GOROOT: [],
  JAVA_HOME: [],
  MISE_DATA_DIR: ['.local/share/mise'],
  NODENV_ROOT: ['.nodenv'],
  NVM_DIR: ['.nvm'],
  PLAYWRIGHT_BROWSERS_PATH: ['.cache/ms-playwright', 'Library/Caches/ms-playwright'],
  PUPPETEER_CACHE_DIR: ['.cache/puppeteer'],
  PYENV_ROOT: ['.pyenv'],
  RBENV_ROOT: ['.rbenv'],
  RUSTUP_HOME: ['.rustup'],
  SDKMAN_CANDIDATES_DIR: ['.sdkman/candidates'],
  UV_PYTHON_INSTALL_DIR: ['.local/share/uv/python'],
  VOLTA_HOME: ['.volta'],
};

/** A folder with one of these is an installation as a whole, and not a project that happens to have a bin/. */
const INSTALLATION_MARKS = ['pyvenv.cfg', 'conda-meta', 'pkg/tool', 'lib/modules', 'lib/rustlib', 'Cellar'];
const LIBRARY_FOLDERS = ['lib', 'lib64', 'libexec', 'include'];
const SHARED_FOLDERS = ['/tmp', '/var/tmp', '/run', '/var/run', '/opt', '/mnt', '/media', '/srv'];
const DISTRIBUTION_FOLDERS = ['/usr/bin', '/usr/sbin', '/bin', '/sbin'];
const WINDOWS_DRIVE = /^\/mnt\/[a-z]\//;

/** Under a private HOME, these tell the user's version managers where they live. */
export function toolchainVariables({ env, home }: User): Environment {
  const variables: Environment = {};
  for (const [name, usual] of Object.entries(MANAGERS)) {
    const folder = env[name] || usual.map((path) => join(home, path)).find(existsSync);
    if (folder) variables[name] = folder;
  }
  if (existsSync(join(home, '.local/lib'))) variables.PYTHONUSERBASE = env.PYTHONUSERBASE ?? join(home, '.local');
  return variables;
}

/** What must be readable for the programs on PATH to work. Never the home folder, or any of the checkout. */
export function toolchainPaths(user: User): string[] {
  const checkout = realPath(user.checkout);
  const home = realPath(user.home);
  const isSafe = (path: string) => {
    if (!isAbsolute(path) || WINDOWS_DRIVE.test(path) || !existsSync(path)) return false;
    const real = realPath(path);
    const isProjectFile = isWithin(real, checkout) && !isWithin(home, checkout);
    const isTooWide = [checkout, home, join(home, '.local'), ...SHARED_FOLDERS].some((wide) => isWithin(wide, real));
    return !isProjectFile && !isTooWide;
  };
  const { PYTHONUSERBASE, ...managers } = toolchainVariables(user);
  const folders = [...new Set((user.env.PATH ?? '').split(':'))].filter(isSafe);
  const linked = folders.filter((folder) => !DISTRIBUTION_FOLDERS.includes(folder)).flatMap(linkedPrograms);
  const programs = [process.execPath, join(checkout, '.venv/bin/python'), ...linked].filter(existsSync);
  const paths = [
    ...Object.values(managers),
    ...folders.flatMap((folder) => [folder, ...installationOf(realPath(folder), home)]),
    ...programs.flatMap((program) => [program, ...surroundingsOf(realPath(program), home)]),
    ...(PYTHONUSERBASE ? [join(PYTHONUSERBASE, 'lib')] : []),
  ];
  return [...new Set(paths)].filter(isSafe);
}

function linkedPrograms(folder: string): string[] {
  const isProgram = (path: string) => {
    const stats = statOf(path);
    return stats?.isFile() && (stats.mode & 0o111) !== 0;
  };
  return entriesOf(folder)
    .filter((entry) => entry.isSymbolicLink() && isProgram(entry.fullPath))
    .map((entry) => entry.fullPath);
}

function surroundingsOf(program: string, home: string): string[] {
  const packages = /^.*?\/node_modules(?=\/)/.exec(program)?.[0];
  if (packages) return [packages];
  const installation = installationOf(dirname(program), home);
  return installation.length > 0 ? [dirname(program), ...installation] : [];
}

function installationOf(folder: string, home: string): string[] {
  const vendorFolder = /^\/opt\/[^/]+/.exec(folder)?.[0];
  if (vendorFolder && !isWithin(home, vendorFolder)) return [vendorFolder];
  const prefix = dirname(folder);
  if (basename(folder) !== 'bin' || prefix === home) return [];
  if (INSTALLATION_MARKS.some((mark) => existsSync(join(prefix, mark)))) {
    // A virtual environment's Python is a link to another installation.
    const python = realPath(join(folder, 'python'));
    return isWithin(python, prefix) ? [prefix] : [prefix, join(folder, 'python'), ...librariesBeside(dirname(python))];
  }
  return librariesBeside(folder);
}

function librariesBeside(binFolder: string): string[] {
  return LIBRARY_FOLDERS.map((name) => join(dirname(binFolder), name)).filter(existsSync);
}

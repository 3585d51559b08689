import fs from 'node:fs';
import { basename, dirname, isAbsolute, join } from 'node:path';
import type { Place } from '../core/ports/sandbox.ts';
import { isRealDirectory } from '../system/hostile-files.ts';
import { which } from '../system/which.ts';
import type { Environment, SandboxOptions } from './options.ts';
import { isWithin, moved } from './paths.ts';
import { readToolSettings, type ToolSettings } from './tool-settings.ts';
import { toolchainVariables } from './toolchains.ts';

/** What lets the user's tools work under a private HOME, in every kind of sandbox. */
export interface Outfit {
  tools: ToolSettings;
  /** Writable, and kept between processes. Never the user's own caches, which their other projects trust. */
  caches: string;
  environment(place: Place, treePath: string, pathInside: (path: string) => string): Environment;
  furnish(home: string): void;
}

const HARMLESS_VARIABLE =
  /^(LANG|LANGUAGE|LC_\w+|TZ|TERM|NO_COLOR|USER|LOGNAME|SHELL|CI|(PYENV|RBENV|NODENV|ASDF_\w+|MISE_\w+)_VERSION|RUSTUP_TOOLCHAIN|GO(FLAGS|TOOLCHAIN|PRIVATE|SUMDB|NOSUMDB)|CC|CXX|PKG_CONFIG_PATH|LD_LIBRARY_PATH|VIRTUAL_ENV|CONDA_PREFIX|PYTHON(UNBUFFERED|DONTWRITEBYTECODE)|DEVELOPER_DIR|SDKROOT)$/;
/** These lead back to the user's own home, repository or agent session. */
const MISLEADING_VARIABLE =
  /^(XDG_(CONFIG|DATA|STATE)_HOME|GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX)|CLAUDECODE|CLAUDE_CONFIG_DIR|CODEX_HOME|PWD|OLDPWD)$/;
const CARGO_CACHES = ['registry', 'git'];

export function createOutfit(options: SandboxOptions): Outfit {
  const { checkout, env, home } = options;
  const tools = readToolSettings(options);
  const caches = join(options.cacheDirectory, 'packages');
  const files = { ...tools.files };
  const links: Record<string, string> = {};
  fs.mkdirSync(caches, { recursive: true, mode: 0o700 });
  fs.chmodSync(caches, 0o700);

  // Left alone, pnpm would put its store in the workspace, which is a mount of its own.
  const pnpmSettings = `store-dir=${join(caches, 'pnpm')}\nconfirm-modules-purge=false\n`;
  if (which('pnpm', env.PATH)) files['.config/pnpm/rc'] = pnpmSettings;
  const toolVersions = join(home, '.tool-versions');
  if (fs.existsSync(toolVersions)) files['.tool-versions'] = fs.readFileSync(toolVersions, 'utf8');
  // Only downloads are kept: a cargo config that lasted could replace the test runner of a later check.
  for (const name of which('cargo', env.PATH) ? CARGO_CACHES : []) {
    links[`.cargo/${name}`] = join(caches, `cargo-${name}`);
    if (!fs.readdirSync(caches).includes(`cargo-${name}`)) {
      fs.mkdirSync(join(caches, `cargo-${name}`), { recursive: true });
    }
  }

  const shared = {
    ...toolchainVariables(options),
    ...tools.variables,
    XDG_CACHE_HOME: caches,
    npm_config_cache: join(caches, 'npm'),
    npm_config_update_notifier: 'false',
    GOMODCACHE: join(caches, 'go-modules'),
    GRADLE_USER_HOME: join(caches, 'gradle'),
    ...inheritedVariables(options),
  };
  return {
    tools,
    caches,
    environment(place, treePath, pathInside) {
      const inTree = (path: string) => (ownsHome(options) ? path : moved(path, checkout, treePath));
      const userPath = (env.PATH ?? '/usr/bin:/bin').split(':').filter(isAbsolute).map(inTree);
      const path = [
        join(treePath, '.venv/bin'),
        pathInside(options.binDirectory),
        ...userPath,
        dirname(process.execPath),
      ];
      return {
        ...shared,
        ...(env.VIRTUAL_ENV && { VIRTUAL_ENV: inTree(env.VIRTUAL_ENV) }),
        ...('MISE_DATA_DIR' in shared && { MISE_TRUSTED_CONFIG_PATHS: treePath }),
        HOME: place.home,
        PATH: [...new Set(path)].join(':'),
      };
    },
    furnish(privateHome) {
      for (const [path, text] of Object.entries(files)) {
        addIfAbsent(privateHome, path, (file) => fs.writeFileSync(file, text, { flag: 'wx' }));
      }
      for (const [path, target] of Object.entries(links)) {
        addIfAbsent(privateHome, path, (file) => fs.symlinkSync(target, file));
      }
    },
  };
}

function inheritedVariables({ enabled, env, settings }: SandboxOptions): Environment {
  const isInherited = (name: string) => (enabled ? HARMLESS_VARIABLE.test(name) : !MISLEADING_VARIABLE.test(name));
  return Object.fromEntries(Object.entries(env).filter(([name]) => isInherited(name) || settings.env.includes(name)));
}

function ownsHome({ checkout, home }: SandboxOptions): boolean {
  return isWithin(home, checkout);
}

// The last process may have left a link or a file in the way, and then it goes without.
function addIfAbsent(root: string, path: string, create: (file: string) => void): void {
  let file = root;
  try {
    for (const name of dirname(path).split('/')) {
      file = join(file, name);
      if (!isRealDirectory(file)) fs.mkdirSync(file);
    }
    file = join(file, basename(path));
    if (!fs.lstatSync(file, { throwIfNoEntry: false })) create(file);
  } catch {}
}

import fs from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { UsageError } from '../core/errors.ts';
import { readHostileFile } from '../system/hostile-files.ts';
import { which } from '../system/which.ts';
import type { User } from './adapter.ts';
import { ask } from './ask.ts';

export interface Program {
  argv: string[];
  /** What must be readable for it to start. */
  reads: string[];
}

const SHIM = /\/\.?(mise|asdf|nodenv)\/shims\/[^/]+$|\/\.?(volta)\/bin\/[^/]+$/;
const PATH_IN_SCRIPT = /"((?:\$basedir)?\/[^"\n]+)"|'(\/[^'\n]+)'|\s(\/[^\s"';]+)/g;
const NODE_SCRIPT = /^#!.*[/ ]node\b(?![/.-])/;
const LONGEST_WRAPPER = 16 * 1024;

/** Sees through links and shims, which look in the user's home and so would fail in a private one. */
export async function locateProgram(onPath: string, user: User): Promise<Program> {
  const file = fs.realpathSync(await behindShim(onPath, user));
  const head = readHostileFile(dirname(file), basename(file), LONGEST_WRAPPER)?.toString() ?? '';
  const node = fs.realpathSync(process.execPath);
  if (NODE_SCRIPT.test(head)) {
    return { argv: [node, file], reads: [node, ...installationOf(file, user.home)] };
  }
  const files = head.startsWith('#!') ? [file, ...programsNamedIn(head, dirname(file))] : [file];
  return { argv: [file], reads: [...new Set(files.flatMap((each) => installationOf(each, user.home)))] };
}

async function behindShim(path: string, user: User): Promise<string> {
  const match = SHIM.exec(path);
  const manager = match?.[1] ?? match?.[2];
  if (!manager) return path;
  // mise's shims are links to mise itself; the others keep their program in bin, beside the shims.
  const places = [user.env.PATH, resolve(path, '../../bin'), dirname(fs.realpathSync(path))];
  const program = which(manager, places.join(':'));
  const target = program && (await ask([program, 'which', basename(path)], user));
  if (target && fs.existsSync(target)) return target;
  const fix = `Make \`${manager} which ${basename(path)}\` work in your home folder.`;
  throw new UsageError(`${path} is a shim, and ${manager} did not say which program it stands for.`, fix);
}

/** What a wrapper script such as pnpm's starts. Other files that it names may hold secrets. */
function programsNamedIn(script: string, folder: string): string[] {
  return [...script.matchAll(PATH_IN_SCRIPT)]
    .map(([, doubled, single, bare]) => resolve((doubled ?? single ?? bare ?? '').replace('$basedir', folder)))
    .filter((path) => which(basename(path), dirname(path)) || (/\.[cm]?js$/.test(path) && fs.existsSync(path)))
    .flatMap((path) => [path, fs.realpathSync(path)]);
}

function installationOf(file: string, home: string): string[] {
  // The outermost one, as package managers put a package's dependencies beside it.
  const modules = /^.*?\/node_modules(?=\/)/.exec(file)?.[0];
  if (modules) return [modules];

  const folder = dirname(file);
  const manifest = join(dirname(folder), 'package.json');
  const isBuiltPackage = /\.[cm]?js$/.test(file) && fs.existsSync(manifest) && !`${home}/`.startsWith(`${folder}/`);
  if (isBuiltPackage) return [folder, manifest];

  const helpers = fs.readdirSync(folder).filter((name) => name.startsWith(`${basename(file)}-`) && which(name, folder));
  return [file, ...helpers.map((name) => join(folder, name))];
}

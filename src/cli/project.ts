import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { UsageError } from '../core/errors.ts';
import { commandLine, listOf } from '../core/text.ts';
import { branchNameOf } from '../git/branch.ts';
import { Repository } from '../git/repository.ts';
import { Catalogue } from '../journal/catalogue.ts';
import { listIfPresent } from '../system/durable-file.ts';

/** The repository that loopctl was started in, and where its runs are kept. */
export interface Project {
  repository: Repository;
  catalogue: Catalogue;
  /** Holds every repository's workspaces. */
  stateRoot: string;
  /** This repository's package caches. */
  cacheDirectory: string;
  workspacesOf(run: { name: string; id: string }): string;
  /** Those of every run that has had this name. */
  workspacesNamed(name: string): string[];
}

export interface RunLocation {
  name: string;
  /** The open run's folder, or else that of the last one closed. */
  directory: string;
}

export async function openProject(directory = process.cwd()): Promise<Project> {
  const repository = await Repository.open(directory);
  const key = digestOf(repository.gitDirectory);
  const stateRoot = resolve(process.env.XDG_STATE_HOME || join(homedir(), '.local/state'), 'loopctl');
  const workspaces = join(stateRoot, key);
  return {
    repository,
    catalogue: new Catalogue(repository.gitDirectory),
    stateRoot,
    cacheDirectory: resolve(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'loopctl', key),
    workspacesOf: ({ name, id }) => join(workspaces, `${digestOf(name)}-${id}`),
    workspacesNamed(name) {
      const prefix = digestOf(name);
      const folders = listIfPresent(workspaces).filter((folder) => folder.startsWith(prefix));
      return folders.map((folder) => join(workspaces, folder));
    },
  };
}

function digestOf(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 12);
}

/** A path as it was typed, from the repository's root. */
export function pathInRepository({ repository }: Project, typed: string): string {
  const absolute = resolve(typed);
  const folder = fs.existsSync(dirname(absolute)) ? fs.realpathSync(dirname(absolute)) : dirname(absolute);
  const real = fs.existsSync(absolute) ? fs.realpathSync.native(absolute) : join(folder, basename(absolute));
  const path = relative(repository.root, real);
  if (path !== '..' && !path.startsWith('../')) return path;
  throw new UsageError(`${typed} is outside the repository ${repository.root}.`, 'Copy it into the repository.');
}

/** The run of this task, or the only one that there is to mean. */
export function locateRun(project: Project, task?: string): RunLocation {
  const { catalogue } = project;
  const name = task === undefined ? onlyRun(catalogue) : catalogue.nameOf(taskPathOf(project, task));
  const directory = catalogue.latestRunDirectory(name);
  if (directory) return { name, directory };
  const others = catalogue.names().map((each) => catalogue.taskOf(each) ?? each);
  const startOne = `Start one: ${commandLine('loopctl', 'run', fs.existsSync(String(task)) ? String(task) : 'task.md')}`;
  throw new UsageError(`${task} has no run.`, others.length > 0 ? `These have: ${listOf(others, 10)}.` : startOne);
}

/** The commands that loopctl suggests name a task from the root, and work from a subfolder too. */
export function taskPathOf(project: Project, typed: string): string {
  const { catalogue } = project;
  if (!fs.existsSync(typed)) return taskOfRunCalled(catalogue, typed) ?? pathInRepository(project, typed);
  const here = pathInRepository(project, typed);
  const name = catalogue.nameOf(typed);
  if (here === typed || catalogue.taskOf(name) !== typed || !catalogue.hasOpenRun(name)) return here;
  const [near, far] = [`./${typed}`, relative('.', join(project.repository.root, typed))].map((path) =>
    commandLine(path),
  );
  throw new UsageError(`${typed} could mean ${here}, or the one at the repository's root.`, `Write ${near} or ${far}.`);
}

/** By its task's path from the root, its name or its branch. */
function taskOfRunCalled(catalogue: Catalogue, typed: string): string | undefined {
  if (catalogue.taskOf(catalogue.nameOf(typed)) === typed) return typed;
  const name = catalogue.names().find((each) => each === typed || branchNameOf(each) === typed);
  return name && catalogue.taskOf(name);
}

function onlyRun(catalogue: Catalogue): string {
  const names = catalogue.names();
  const open = names.filter((name) => catalogue.hasOpenRun(name));
  const [name, ...others] = open.length > 0 ? open : names;
  if (!name) throw new UsageError('This repository has no run.', 'Start one: loopctl run task.md');
  if (others.length === 0) return name;
  const tasks = [name, ...others].map((each) => catalogue.taskOf(each) ?? each);
  throw new UsageError(`There are several runs: ${listOf(tasks, 10)}.`, 'Name the task that you mean.');
}

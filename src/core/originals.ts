import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Check } from './events.ts';
import { pathMatcher } from './globs.ts';
import { scriptsRunBy, simpleCommands } from './mentions.ts';
import type { FileChange, FileEdit } from './ports/git.ts';
import { isRealScript, manifestIn, scriptsIn } from './usual-checks.ts';

const isTest = pathMatcher([
  '{test,tests,spec,e2e,__tests__,__snapshots__,__mocks__,testdata}',
  '*{.,_,-}{test,tests,spec}.*',
  '{test_*,test-*,test.*,tests.*,*Test.*,*Tests.*}',
]);
const isRunnerConfig = pathMatcher([
  '{jest,vitest,playwright,cypress,ava,karma}.{config,conf,workspace,setup}.*',
  '{.mocharc*,.rspec,.npmrc,.yarnrc*,phpunit.xml*,conftest.py,pytest.ini,.pytest.ini,tox.ini,sitecustomize.py}',
  '**/.cargo/config{,.toml}',
]);
const MAKEFILES = ['GNUmakefile', 'Makefile', 'makefile'];
const RUNNER_KEYS = ['jest', 'mocha', 'ava', 'vitest'];
const RUNNER_SECTIONS = /^\[+(tool[.:]pytest|test\]|lib\])[^\n]*\n((?!\[)[^\n]*\n?)*/gm;

export interface RunChanges {
  startCommit: string;
  startFiles: Set<string>;
  changes: FileChange[];
  readAtStart(path: string): Promise<string | undefined>;
  readAtTip(path: string): Promise<string | undefined>;
}

export interface Originals {
  /** The checks that existed at the start. */
  checks: Check[];
  /** What puts the tests, and what defines the checks, back as they were. */
  edits: FileEdit[];
  /** What takes out the tests that the run added, which may rest on what `edits` undoes. */
  withoutNewTests: FileEdit[];
}

export async function originalsOf(run: RunChanges, allChecks: Check[], mayChange: string[]): Promise<Originals> {
  const scripts = scriptsIn(await run.readAtStart('package.json'));
  const checks = allChecks.filter((check) => existedAtStart(check.command, scripts, run));
  const lines = checks.flatMap((check) => withPackageScripts(check.command, scripts));
  const definers = new Set(lines.flatMap((line) => [...scriptsRunBy(line), ...(usesMake(line) ? MAKEFILES : [])]));
  const hadTests = [...run.startFiles].some(isTest);
  const isAccepted = pathMatcher(mayChange);

  const originals: Originals = { checks, edits: [], withoutNewTests: [] };
  for (const { path, kind } of run.changes.filter((change) => !isAccepted(change.path))) {
    const asItWas = { path, asIn: run.startCommit };
    if (isRunnerConfig(path) || definers.has(path)) {
      if (kind !== 'added' || hadTests || definers.has(path)) originals.edits.push(asItWas);
    } else if (isTest(path)) {
      (kind === 'added' ? originals.withoutNewTests : originals.edits).push(asItWas);
    } else if (posix.basename(path) === 'package.json' && kind !== 'added') {
      const bytes = withOriginalScripts(await run.readAtStart(path), await run.readAtTip(path));
      if (bytes) originals.edits.push({ path, bytes });
    } else if (/(^|\/)(pyproject\.toml|setup\.cfg|Cargo\.toml)$/.test(path) && (hadTests || kind !== 'added')) {
      const [before, after] = [await run.readAtStart(path), await run.readAtTip(path)];
      const sections = (text = '') => (text.match(RUNNER_SECTIONS) ?? []).map((section) => section.trim());
      const bytes = Buffer.from([(after ?? '').replace(RUNNER_SECTIONS, ''), ...sections(before), ''].join('\n'));
      if (!isDeepStrictEqual(sections(before), sections(after))) originals.edits.push({ path, bytes });
    }
  }
  return originals;
}

function existedAtStart(command: string, scripts: Record<string, unknown>, run: RunChanges): boolean {
  const isNew = (path: string) => run.changes.some((change) => change.path === path && change.kind === 'added');
  if (scriptsRunBy(command).some(isNew)) return false;
  if (usesMake(command) && ![...run.startFiles].some((path) => MAKEFILES.includes(posix.basename(path)))) return false;
  const inAnotherFolder = /\bcd\s|--prefix|--workspace|--filter|\s-[wrC]\b/.test(command);
  const named = packageScriptsRunBy(command).filter(({ certain }) => certain);
  return inAnotherFolder || named.length === 0 || named.some(({ name }) => isRealScript(scripts[name]));
}

function packageScriptsRunBy(line: string): { name: string; certain: boolean }[] {
  return simpleCommands(line).flatMap((words) => {
    const [manager = '', verb = '', name = ''] = words.filter((word) => !/^(-|\w+=)/.test(word));
    if (!['npm', 'pnpm', 'yarn', 'bun'].includes(manager)) return [];
    return [verb === 'run' ? { name, certain: true } : { name: verb, certain: verb === 'test' && manager !== 'bun' }];
  });
}

/** The line, and the package.json scripts that it leads to. */
function withPackageScripts(line: string, scripts: Record<string, unknown>): string[] {
  const lines = new Set([line]);
  for (const reached of lines) {
    const names = packageScriptsRunBy(reached).flatMap(({ name }) => [`pre${name}`, name, `post${name}`]);
    for (const script of names.map((name) => scripts[name]).filter(isRealScript)) lines.add(script);
  }
  return [...lines];
}

function usesMake(line: string): boolean {
  return simpleCommands(line).some((words) => words.includes('make'));
}

/** The new package.json with the old scripts and runner settings; undefined if it has them already. */
function withOriginalScripts(before: string | undefined, after: string | undefined): Buffer | undefined {
  const original = Object.fromEntries(Object.entries(scriptsIn(before)).filter(([, script]) => isRealScript(script)));
  const isNewHook = (name: string) => /^(pre|post)/.test(name) && name.replace(/^(pre|post)/, '') in original;
  const added = Object.entries(scriptsIn(after)).filter(([name]) => !isNewHook(name) || name in scriptsIn(before));
  const current: Record<string, unknown> = { ...manifestIn(after), scripts: scriptsIn(after) };
  const restored: Record<string, unknown> = { ...current, scripts: { ...Object.fromEntries(added), ...original } };
  for (const key of RUNNER_KEYS) restored[key] = manifestIn(before)[key];
  const text = JSON.stringify(restored, null, 2);
  return isDeepStrictEqual(JSON.parse(text), current) ? undefined : Buffer.from(text);
}

export const isManifest = pathMatcher([
  '{package.json,package-lock.json,pnpm-lock.yaml,yarn.lock,bun.lock*}',
  '{pyproject.toml,requirements*.txt,uv.lock,poetry.lock,setup.py,Pipfile*}',
  '{go.mod,Cargo.toml,Gemfile*,composer.json}',
]);

import type { Check, CheckResult, Revision } from '../core/events.ts';
import { passedBefore } from '../core/judge.ts';
import { signatureOf, usefulEnd } from '../core/output.ts';
import type { Store } from '../core/ports/git.ts';
import { usualChecks } from '../core/usual-checks.ts';
import type { Run } from './run.ts';
import { runShell } from './shell.ts';
import { bringTo, type Station } from './stations.ts';

export interface Checking {
  station: Station;
  revision: Revision;
  /** Whose log gets the output. */
  iteration: number;
  /** Run them even if they have passed on these files. */
  afresh?: boolean;
}

const FILES_THAT_NAME_TESTS = ['package.json', 'GNUmakefile', 'Makefile', 'makefile'];

/** Undefined if the run was interrupted, since the results would then mean nothing. */
export async function runChecks(run: Run, checks: Check[], checking: Checking): Promise<CheckResult[] | undefined> {
  const passed = checking.afresh ? undefined : run.journal.state.passedOn.get(checking.revision.tree);
  const due = checks.filter(({ command }) => !passed?.has(command));
  const byCommand = new Map<string, CheckResult>();
  if (due.length > 0 && !run.interrupt.now.aborted) await bringTo(run, checking.station, checking.revision);
  for (const check of due) {
    if (run.interrupt.now.aborted) break;
    if (!byCommand.has(check.command)) byCommand.set(check.command, await runAllowingAFlake(run, check, checking));
  }
  if (due.length > 0 && run.interrupt.now.aborted) return undefined;
  const passedEarlier = { passed: true, code: 0, durationMs: 0 };
  return checks.map((check) => ({ ...(byCommand.get(check.command) ?? passedEarlier), ...check, item: check.item }));
}

/** A check that passed before gets a second try, on the same files, before it counts as broken. */
async function runAllowingAFlake(run: Run, check: Check, checking: Checking): Promise<CheckResult> {
  const first = await runCheck(run, check, checking);
  const tookAllItsTime = first.durationMs >= run.settings.limits.iteration_time;
  if (first.passed || tookAllItsTime || !passedBefore(run.journal.state, check)) return first;
  await checking.station.workspace.reset(checking.revision);
  const second = await runCheck(run, check, checking);
  return second.passed ? { ...second, flaky: true } : first;
}

async function runCheck(run: Run, check: Check, { station, iteration }: Checking): Promise<CheckResult> {
  const inFlight = run.journal.state.inFlight.has(iteration);
  run.user.show({ iteration: inFlight ? iteration : undefined, doing: `Checking: ${check.command}` });
  const startedAt = run.clock.now();
  const { code, output, refusedHosts } = await runShell(run, station, check.command, iteration);
  return {
    ...check,
    passed: code === 0,
    code,
    durationMs: run.clock.now() - startedAt,
    ...(code !== 0 && { output: usefulEnd(output), signature: signatureOf(output) }),
    ...(refusedHosts.length > 0 && { refusedHosts }),
  };
}

/** The project's usual test command, as of a commit. */
export async function findChecks(store: Pick<Store, 'listFiles' | 'readFile'>, commit: string): Promise<string[]> {
  const files = await store.listFiles(commit);
  const texts = new Map(files.map((path) => [path, '']));
  for (const name of FILES_THAT_NAME_TESTS.filter((file) => texts.has(file))) {
    texts.set(name, new TextDecoder().decode(await store.readFile(commit, name)));
  }
  return usualChecks((name) => texts.get(name), files);
}

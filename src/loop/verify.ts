import { UsageError } from '../core/errors.ts';
import type { CheckResult } from '../core/events.ts';
import { scriptsRunBy } from '../core/mentions.ts';
import { CONFIG_FILE } from '../core/settings.ts';
import { taskChecks } from '../core/situation.ts';
import { oneLine } from '../core/text.ts';
import { runChecks } from './checks.ts';
import type { Run } from './run.ts';

const NOT_FOUND = 127;

/** Runs the checks outside an iteration: as the baseline, and after a person has changed something. */
export async function verify(run: Run): Promise<void> {
  const { state } = run.journal;
  const checks = taskChecks({ state, settings: run.settings });
  const results = await runChecks(run, checks, { station: run.stations.of(0), revision: state.tip, iteration: 0 });
  if (!results) return;
  const missing = results.find((result) => result.code === NOT_FOUND && !isForTheAgentToMend(run, result));
  if (missing) {
    throw new UsageError(
      `\`${oneLine(missing.command)}\` cannot run in the workspace: ${oneLine(missing.output?.split('\n').at(-1) ?? '')}`,
      `If the command is right, install its program, or tell ${CONFIG_FILE} how to get it: workspace.setup installs ` +
        'it, workspace.copy brings in an ignored folder, and sandbox.read opens one outside. Else change checks or until.',
    );
  }
  run.journal.record({ type: 'verified', results });
}

/** The agent broke it, or the task asks for the very script that it runs. */
function isForTheAgentToMend({ journal, tasks }: Run, { command }: CheckResult): boolean {
  const ranBefore = [...journal.state.iterations.values()].some(({ judged }) =>
    judged?.results.some((result) => result.command === command),
  );
  const asked = [tasks.brief, ...tasks.items.map((item) => item.text)].join('\n');
  return ranBefore || scriptsRunBy(command).some((script) => asked.includes(script));
}

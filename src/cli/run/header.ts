import fs from 'node:fs';
import { join } from 'node:path';
import { keyOf, openItems } from '../../core/assign.ts';
import type { Header } from '../../core/events.ts';
import { iterationAllowance } from '../../core/limits.ts';
import type { Item } from '../../core/ports/tasks.ts';
import { CONFIG_FILE } from '../../core/settings.ts';
import { count, listOf } from '../../core/text.ts';
import type { Equipment } from './equipment.ts';
import type { Plan } from './plan.ts';

export interface Outset {
  root: string;
  checks: string[];
  items: Item[];
  iterationsUsed: number;
  leftOut: string[];
  /** Uncommitted files that the run has, besides the task. */
  carried: string[];
  /** Files that the commands name, and that the user has changed since the run took its copy. */
  outdated: string[];
}

export function headerOf(plan: Plan, { agents, sandbox }: Equipment, outset: Outset): Header {
  const { settings } = plan;
  const [first] = agents;
  return {
    agent: agents.map(({ label }) => label).join(', then '),
    billing: first?.agent.billing ?? '',
    subscription: first?.agent.subscription ?? false,
    metered: settings.meter === 'proxy',
    itemsFile: plan.itemsFile,
    checks: outset.checks,
    until: settings.until,
    limits: { ...settings.limits, iteration_usd: iterationAllowance(settings) },
    jobs: settings.jobs,
    sandbox: sandbox.summary,
    warnings: warningsFor(plan, outset),
  };
}

function warningsFor({ settings, unusedPlan }: Plan, outset: Outset): string[] {
  const { root, checks, items, iterationsUsed } = outset;
  const warnings: string[] = [];
  if (settings.meter === 'reported') {
    warnings.push("The budget is not enforced: with `meter: reported` it rests on the agent's own figures.");
  }
  if (checks.length === 0 && !settings.until && !items.some((item) => item.checks.length > 0)) {
    warnings.push(
      'There is no check, so the run can only end unverified unless it gains tests. Give one with --check.',
    );
  }
  const open = new Set(openItems(items).map(keyOf)).size;
  const left = settings.limits.iterations - iterationsUsed;
  if (open > left && left > 0) {
    warnings.push(`There are ${open} open items and only ${count(left, 'iteration')} left; see --max-iterations.`);
  }
  if (unusedPlan) {
    warnings.push(`The task's own boxes are the items, and not those of ${unusedPlan}, which it names. See --items.`);
  }
  // These two are read from the checkout, so they count as they are.
  const leftOut = outset.leftOut.filter((path) => path !== CONFIG_FILE && path !== settings.prompt);
  if (leftOut.length > 0) {
    warnings.push(`Your uncommitted work stays out of the run: ${listOf(leftOut)}. See --include-uncommitted.`);
  }
  if (outset.carried.length > 0) {
    warnings.push(`These uncommitted files are in the run, so a merge will commit them: ${listOf(outset.carried)}.`);
  }
  if (outset.outdated.length > 0) {
    warnings.push(
      `The run has its own copy of ${listOf(outset.outdated)}, without your changes. Commit them on its branch, or start over with --fresh.`,
    );
  }
  if (fs.existsSync(join(root, '.gitmodules'))) {
    warnings.push('Submodules are copied in as you have them checked out, and changes inside them are not kept.');
  }
  return warnings;
}

import fs from 'node:fs';
import { join } from 'node:path';
import { keyOf, openItems } from '../../core/assign.ts';
import type { Header } from '../../core/events.ts';
import type { Item } from '../../core/ports/tasks.ts';
import { count, listOf } from '../../core/text.ts';
import type { Equipment } from './equipment.ts';
import type { Plan } from './plan.ts';

export interface Outset {
  root: string;
  checks: string[];
  items: Item[];
  iterationsUsed: number;
  leftOut: string[];
}

export function headerOf({ settings }: Plan, { agents, sandbox }: Equipment, outset: Outset): Header {
  const [first] = agents;
  return {
    agent: agents.map(({ label }) => label).join(', then '),
    billing: first?.agent.billing ?? '',
    subscription: first?.agent.subscription ?? false,
    metered: settings.meter === 'proxy',
    checks: outset.checks,
    until: settings.until,
    limits: settings.limits,
    jobs: settings.jobs,
    sandbox: sandbox.summary,
    warnings: warningsFor(settings, outset),
  };
}

function warningsFor(settings: Plan['settings'], { root, checks, items, iterationsUsed, leftOut }: Outset): string[] {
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
  if (leftOut.length > 0) {
    warnings.push(`Your uncommitted work stays out of the run: ${listOf(leftOut)}. See --include-uncommitted.`);
  }
  if (fs.existsSync(join(root, '.gitmodules'))) {
    warnings.push('Submodules are copied in as you have them checked out, and changes inside them are not kept.');
  }
  return warnings;
}

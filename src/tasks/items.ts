import type { Item } from '../core/ports/tasks.ts';
import type { Plan } from './order.ts';
import { type Entry, groupBy, isRequired, lineageOf } from './outline.ts';
import { clip } from './text.ts';

/** A parent's words are repeated for each of its leaves, so they are bounded. */
const MAX_PARENT_DETAILS = 2000;

export function itemsOf(plan: Plan, done: ReadonlySet<Entry>): Item[] {
  const items = new Map([...plan].map(([leaf, waits]) => [leaf, itemOf(leaf, waits, done.has(leaf))]));
  handDownChecks(items);
  return [...items.values()];
}

function itemOf(leaf: Entry, waits: Entry[], done: boolean): Item {
  const lineage = lineageOf(leaf);
  const { id, text, checks, stage, section } = leaf;
  const parallelGroup = lineage.find((entry) => entry.parallelGroup)?.parallelGroup;
  return {
    id,
    text,
    details: detailsOf(leaf, lineage.slice(0, -1)),
    done,
    required: isRequired(leaf),
    checks,
    dependsOn: waits.map((entry) => entry.id),
    ...(!done && lineage.some((entry) => entry.mark.status === 'blocked') && { blocked: true }),
    ...(stage !== undefined && { stage }),
    ...(parallelGroup !== undefined && { parallelGroup }),
    ...(section !== undefined && { section }),
  };
}

function detailsOf(leaf: Entry, parents: Entry[]): string {
  const shorten = (text: string) => clip(text, MAX_PARENT_DETAILS);
  const parts = [
    leaf.context.length > 0 ? `Under: ${leaf.context.join(' > ')}` : '',
    ...parents.map((parent) => `Part of: ${shorten(parent.text)}\n${shorten(parent.details)}`.trimEnd()),
    leaf.details,
  ];
  return parts.filter((part) => part !== '').join('\n');
}

/** A parent's check can pass only when all of it is built, so it goes to the leaf that will finish it. */
function handDownChecks(items: Map<Entry, Item>): void {
  const duties = [...items].flatMap(([leaf, item]) =>
    lineageOf(leaf)
      .filter((parent) => parent !== leaf && parent.checks.length > 0)
      .map((parent) => ({ parent, item })),
  );
  for (const [parent, group] of groupBy(duties, (duty) => duty.parent)) {
    const all = group.map((duty) => duty.item);
    const required = all.filter((item) => item.required);
    const open = required.filter((item) => !item.done);
    const last = open.pop() ?? required.at(-1) ?? all.at(-1);
    if (!last) continue;
    last.checks = [...new Set([...last.checks, ...parent.checks])];
    last.dependsOn = [...new Set([...last.dependsOn, ...open.map((item) => item.id)])];
  }
}

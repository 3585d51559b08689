import { countItems } from '../core/assign.ts';
import type { Header } from '../core/events.ts';
import type { Item } from '../core/ports/tasks.ts';
import { count, oneLine, printable } from '../core/text.ts';
import { headerRows } from './header.ts';
import { plainText } from './rows.ts';
import { PLAIN } from './style.ts';

export interface DryRun {
  header: Header;
  items: Item[];
  /** Titles, in groups that could run at once. */
  batches: string[][];
  /** Unset when there is nothing to do. */
  prompt?: string;
}

const MOST_SHOWN = 200;

export function describeDryRun({ header, items, batches, prompt }: DryRun): string {
  const sections = [
    `Dry run: nothing is started or spent.\n${plainText(headerRows(header, PLAIN))}`,
    itemsSection(items),
    items.length > 0 && batchesSection(batches, header.jobs),
    prompt ? `First prompt\n${printable(prompt).trimEnd().replace(/^/gm, '  │ ')}` : 'No iteration is due.',
  ];
  return `${sections.filter(Boolean).join('\n\n')}\n`;
}

function itemsSection(items: Item[]): string {
  if (items.length === 0) return 'No items: this is a prose task.';
  const { done, total } = countItems(items);
  const lines = items.map((item) => {
    const remarks = [!item.required && 'optional', item.blocked && 'blocked'].filter(Boolean).join(', ');
    const checks = item.checks.map((check) => `\n        check: ${oneLine(check, 1000)}`).join('');
    return `  [${item.done ? 'x' : ' '}] ${oneLine(item.text)}${remarks && ` (${remarks})`}${checks}`;
  });
  return [`Items: ${done} of ${total} done`, ...atMost(lines)].join('\n');
}

function batchesSection(batches: string[][], jobs: number): string {
  const shared = batches.filter((batch) => batch.length > 1);
  if (shared.length === 0) return 'No items can run together: the task marks none as independent.';
  const lines = shared.flatMap((batch) =>
    batch.map(
      (title, index) => `  ${index === 0 ? `${batch.length} at once:`.padEnd(12) : ' '.repeat(12)}${oneLine(title)}`,
    ),
  );
  const heading = jobs > 1 ? `Can run together, in ${count(jobs, 'job')}` : 'Can run together, with --jobs N';
  return [heading, ...atMost(lines)].join('\n');
}

function atMost(lines: string[]): string[] {
  const rest = lines.length - MOST_SHOWN;
  return rest > 0 ? [...lines.slice(0, MOST_SHOWN), `  and ${rest} more`] : lines;
}

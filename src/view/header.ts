import type { Header } from '../core/events.ts';
import { oneLine, printable } from '../core/text.ts';
import { limitsText, MARKS } from './figures.ts';
import { labelled, type Row } from './rows.ts';
import type { Style } from './style.ts';

export function titleRow({ task, branch }: { task: string; branch: string }, style: Style): Row {
  return { text: `${style.bold(oneLine(task))} ${style.dim(`→ ${oneLine(branch)}`)}` };
}

export function headerRows(header: Header, style: Style): Row[] {
  return [
    ...headerFacts(header).map(([label, text]) => labelled(style, label, text)),
    ...header.warnings.map((warning) => ({ lead: `${style.warn(MARKS.warn)} `, text: printable(warning) })),
  ];
}

export function headerFacts(header: Header): [label: string, text: string][] {
  const facts: [string, string | undefined][] = [
    ['Agent', header.agent],
    ['Billing', header.subscription ? `${header.billing} · dollars are API-equivalent` : header.billing],
    ['Plan', header.itemsFile],
    ['Checks', header.checks.join('\n') || 'none'],
    ['Until', header.until],
    ['Limits', limitsText(header.limits)],
    ['Jobs', header.jobs > 1 ? `up to ${header.jobs} at once` : undefined],
    ['Sandbox', header.sandbox],
  ];
  return facts.flatMap(([label, text]) => (text ? [[label, printable(text)]] : []));
}

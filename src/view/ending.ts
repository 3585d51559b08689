import { CONFIG_FILE } from '../core/settings.ts';
import type { Status } from '../core/status.ts';
import { commandLine, count, oneLine, printable } from '../core/text.ts';
import { CLOSINGS, duration, fullCost, MARKS, toneOfOutcome } from './figures.ts';
import { labelled, type Row } from './rows.ts';
import type { Style } from './style.ts';

const MOST_ITEMS = 5;

/** Where a run stands: what `run` ends with, and what `status` shows. */
export function endingRows(status: Status, style: Style, question?: string): Row[] {
  const { outcome, proved, claimed, refusedHosts, request } = status;
  const tone = toneOfOutcome(outcome);
  const row = (label: string, text: string) => labelled(style, label, text);
  const toCopy = (label: string, text: string) => ({ ...row(label, style.accent(printable(text))), whole: true });

  const rows: Row[] = [
    {
      lead: `${style[tone](MARKS[tone])} `,
      text: `${style.bold(style[tone](outcome ?? 'dry run'))}  ${style.dim(progressText(status))}`,
    },
    { lead: '  ', text: printable(status.reason) },
  ];
  if (status.closed) rows.push(row('Since', `The run was ${CLOSINGS[status.closed]}.`));
  if (question) rows.push(row('It said', oneLine(question, 1000)));
  if (proved.length > 0) rows.push(row('Proved', itemList(proved, 'by their own checks', style)));
  if (claimed.length > 0) rows.push(row('Claimed', itemList(claimed, 'on the agent’s word alone', style)));
  rows.push(row('Cost', fullCost(status)));
  if (refusedHosts.length > 0) {
    rows.push(
      row('Refused', `The sandbox refused ${count(refusedHosts.length, 'host')}. To allow, in ${CONFIG_FILE}:`),
    );
    rows.push(toCopy('', hostsLine(refusedHosts)));
  }
  if (request) {
    rows.push(toCopy('Request', requestLine(request.command)));
    rows.push(row('', `${oneLine(request.why, 1000)} ${style.dim(`(at ${request.commit.slice(0, 10)})`)}`));
  }
  return status.closed ? rows : [...rows, toCopy('Next', status.next)];
}

export function progressText({ items, iterations, workedSeconds }: Status): string {
  const itemsDone = items.total > 0 ? [`${items.done} of ${count(items.total, 'item')}`] : [];
  return [...itemsDone, count(iterations, 'iteration'), duration(workedSeconds * 1000)].join(' · ');
}

export function hostsLine(hosts: string[]): string {
  return `sandbox: {hosts: [${hosts.map((host) => JSON.stringify(host)).join(', ')}]}`;
}

/** A line break in an argument must not pass for a line of loopctl's own. */
export function requestLine(argv: string[]): string {
  return commandLine(...argv).replace(/\p{Cc}/gu, (control) => JSON.stringify(control).slice(1, -1));
}

function itemList(items: string[], basis: string, style: Style): string {
  const shown = items.slice(0, MOST_ITEMS).map((item) => style.dim(oneLine(item, 120)));
  const rest = items.length > MOST_ITEMS ? [style.dim(`and ${items.length - MOST_ITEMS} more`)] : [];
  const how = items.length === 1 ? basis.replace('their own checks', 'its own check') : basis;
  return [`${count(items.length, 'item')}, ${how}`, ...shown, ...rest].join('\n');
}

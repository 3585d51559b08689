import type { Status } from '../core/status.ts';
import { oneLine, printable } from '../core/text.ts';
import { endingRows, progressText } from './ending.ts';
import { CLOSINGS, MARKS, shortCost, toneOfOutcome } from './figures.ts';
import { titleRow } from './header.ts';
import type { Row } from './rows.ts';
import type { Style } from './style.ts';

export function runRows(status: Status, style: Style): Row[] {
  return [titleRow(status, style), ...endingRows(status, style)];
}

/** Open runs first, each with what to do about it. A closed run gets one line. */
export function runListRows(statuses: Status[], style: Style): Row[] {
  const open = statuses.filter((status) => !status.closed);
  const closed = statuses.filter((status) => status.closed);
  return [
    ...open.flatMap((status) => openRunRows(status, style)),
    ...closed.map((status) => ({
      lead: style.dim(`${MARKS.dim} `),
      text: style.dim(`${oneLine(status.task)}  ${CLOSINGS[status.closed ?? '']} · ${figuresOf(status)}`),
    })),
  ];
}

function openRunRows(status: Status, style: Style): Row[] {
  const tone = toneOfOutcome(status.outcome);
  const heading = `${style.bold(oneLine(status.task))}  ${style[tone](String(status.outcome))}`;
  return [
    { lead: `${style[tone](MARKS[tone])} `, text: `${heading} ${style.dim(`· ${figuresOf(status)}`)}` },
    { lead: '  ', text: oneLine(status.reason, 400) },
    { lead: '  ', text: style.accent(printable(status.next)), whole: true },
  ];
}

function figuresOf(status: Status): string {
  return `${progressText(status)} · ${shortCost(status.cost)}`;
}

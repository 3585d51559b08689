import type { RunEvent } from '../core/events.ts';
import { applyEvent } from '../core/fold.ts';
import { initialState, type RunState } from '../core/state.ts';
import { statusOf } from '../core/status.ts';
import { endingRows } from './ending.ts';
import { lastQuestion } from './iteration.ts';
import { narrate, narrateStart } from './narrate.ts';
import { BLANK, type Row } from './rows.ts';
import type { Style } from './style.ts';

/** Gives each event of a journal, taken in order, the rows that the run showed for it. */
export function historyTeller(style: Style): (event: RunEvent) => Row[] {
  let state: RunState | undefined;
  return (event) => {
    if (event.type === 'run-started') state = initialState(event);
    if (!state || event.type === 'run-started') return [];
    applyEvent(state, event);
    const rows = [...narrate(event, state, style), ...narrateStart(event, state, style)];
    if (event.type !== 'ended') return rows;
    return [...rows, BLANK, ...endingRows(statusOf(state, { running: false }), style, lastQuestion(state)), BLANK];
  };
}

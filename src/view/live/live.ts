import ora from 'ora';
import type { RunState } from '../../core/state.ts';
import { printable } from '../../core/text.ts';
import type { Display } from '../display.ts';
import { endingRows } from '../ending.ts';
import { fit } from '../fit.ts';
import { narrate } from '../narrate.ts';
import { BLANK, type Row } from '../rows.ts';
import { colours } from '../style.ts';
import { panelLines, type Scene } from './panel.ts';
import { Screen } from './screen.ts';

const FRAME_MS = 100;

export async function liveDisplay(stream: NodeJS.WriteStream): Promise<Display> {
  const style = await colours();
  const screen = new Screen(stream);
  // It is never started, so it leaves stdin alone and Ctrl-C stays a signal.
  const spinner = ora({ stream });
  const activities: Scene['activities'] = new Map();
  let working: RunState | undefined;
  let endsInBlank = true;

  function draw(rows: Row[] = []): void {
    const { columns } = screen;
    const scene = { activities, spinner: spinner.frame().trimEnd(), now: Date.now(), columns, style };
    const lasting = rows.flatMap((row) => fit(row, columns));
    if (lasting.length > 0) endsInBlank = lasting.at(-1) === '';
    screen.draw(lasting, working ? panelLines({ ...scene, state: working }) : []);
  }

  function suspend(): void {
    screen.draw([], []);
    process.kill(process.pid, 'SIGSTOP');
  }

  function close(): void {
    working = undefined;
    clearInterval(timer);
    process.off('exit', close).off('SIGTSTP', suspend);
    draw();
  }

  screen.placeholder(style.dim('Getting ready…'));
  const timer = setInterval(() => working && draw(), FRAME_MS).unref();
  process.on('exit', close).on('SIGTSTP', suspend);

  return {
    event(event, state) {
      working = state.active ? state : undefined;
      activities.delete(undefined);
      if (event.type === 'agent-finished' || event.type === 'judged') activities.delete(event.iteration);
      const rows = narrate(event, state, style);
      if (rows.length > 0 || !working) draw(rows);
    },
    activity({ iteration, doing, cost }) {
      const known = activities.get(iteration);
      activities.set(iteration, { doing: doing ?? known?.doing, cost: cost ?? known?.cost });
    },
    note: (text) => draw([{ text: printable(text) }]),
    ending(status) {
      working = undefined;
      draw([...(endsInBlank ? [] : [BLANK]), ...endingRows(status, style)]);
    },
    close,
  };
}

import type { Interrupt } from '../../loop/interrupt.ts';
import type { Display } from '../../view/display.ts';

/** npm passes on a Ctrl-C that the terminal has already sent to loopctl too. */
const ECHO_MS = 50;

/** Ctrl-C stops after this iteration; a second, SIGTERM or SIGHUP at once. Returns what calls that off. */
export function hearSignals(interrupt: Interrupt, display: Display): () => void {
  let firstAt: number | undefined;
  const stopNow = () => {
    if (interrupt.level !== 'now') display.note('Stopping now. The work so far is being saved.');
    interrupt.stopNow();
  };
  const onCtrlC = () => {
    if (firstAt === undefined) {
      firstAt = performance.now();
      display.note('Stopping after this iteration. Press Ctrl-C again to stop now.');
      interrupt.stopAfterIteration();
    } else if (performance.now() - firstAt > ECHO_MS) stopNow();
  };
  process.on('SIGINT', onCtrlC).on('SIGTERM', stopNow).on('SIGHUP', stopNow);
  return () => void process.off('SIGINT', onCtrlC).off('SIGTERM', stopNow).off('SIGHUP', stopNow);
}

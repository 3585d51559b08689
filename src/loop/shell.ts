import prettyMs from 'pretty-ms';
import { Tail } from '../core/output.ts';
import type { Exit } from '../core/ports/sandbox.ts';
import type { Run } from './run.ts';
import type { Station } from './stations.ts';

const KEPT_OUTPUT_BYTES = 256 * 1024;
/** As timeout(1) has it. */
const TIMED_OUT = 124;

/** Runs a check or `setup` in the sandbox, under the time limit, and adds its output to an iteration's log. */
export async function runShell(
  { records, clock, settings, interrupt }: Run,
  { workspace, enclosure }: Station,
  command: string,
  iteration: number,
): Promise<Exit & { output: string }> {
  const log = records.openLog(iteration, 'checks');
  const tail = new Tail(KEPT_OUTPUT_BYTES);
  const keep = (chunk: Buffer) => {
    log.write(chunk);
    tail.push(chunk);
  };
  const ending = new AbortController();
  const stopListening = interrupt.onStopNow(() => ending.abort());
  void clock.sleep(settings.limits.iteration_time, ending.signal).then(() => ending.abort());
  try {
    log.write(`$ ${command}\n`);
    enclosure.clearHome();
    workspace.willChange();
    // With CI set, test runners neither watch for changes nor rewrite snapshots.
    const launch = { argv: ['/bin/sh', '-c', command], env: { CI: 'true' }, signal: ending.signal };
    const exit = await enclosure.run({ ...launch, onStdout: keep, onStderr: keep });
    const wasCut = ending.signal.aborted;
    if (wasCut && !interrupt.now.aborted) {
      keep(Buffer.from(`\nloopctl cut it after ${prettyMs(settings.limits.iteration_time)}.\n`));
    }
    const code = wasCut ? TIMED_OUT : exit.code;
    log.write(`[exit ${code}]\n\n`);
    return { ...exit, code, output: tail.text() };
  } finally {
    ending.abort();
    stopListening();
    log.close();
  }
}

import { decide } from '../core/decide.ts';
import type { Ending } from '../core/outcome.ts';
import { takeUpCommits, takeUpInput, watchForStop } from './input.ts';
import { recover, runIteration, startIteration } from './iteration.ts';
import { Jobs } from './jobs.ts';
import { prove } from './prove.ts';
import { type Run, situationOf } from './run.ts';
import { verify } from './verify.ts';

/** Works on the run until it ends. */
export async function runLoop(run: Run): Promise<Ending> {
  const jobs = new Jobs(run.interrupt);
  const stopWatching = watchForStop(run);
  try {
    await recover(run);
    await takeUpCommits(run);
    for (;;) {
      await takeUpInput(run);
      const decision = decide(situationOf(run));
      switch (decision.kind) {
        case 'iterate': {
          const started = await startIteration(run, decision);
          if (started) jobs.add(runIteration(run, started));
          break;
        }
        case 'await-jobs':
          await jobs.next();
          break;
        case 'verify':
          await verify(run);
          break;
        case 'prove':
          await prove(run);
          break;
        case 'wait':
          run.journal.record({ type: 'waiting', until: decision.until, why: decision.why });
          await run.clock.sleep(decision.until - run.clock.now(), run.interrupt.any);
          break;
        case 'end':
          return decision.ending;
      }
    }
  } finally {
    stopWatching();
    await jobs.stop();
  }
}

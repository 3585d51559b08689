import type { CheckResult, RunEvent } from '../../core/events.ts';
import type { Iteration, RunState } from '../../core/state.ts';
import { count, printable } from '../../core/text.ts';
import { checksVerdict, duration, lineChanges, MOVES, shortCost, timestamp, toneOfOutcome } from '../figures.ts';
import { isJudged, isSaved, jobOf, remarksOn, titleOf, toneOfIteration } from '../iteration.ts';
import { newsOf } from '../narrate.ts';
import { fileDiffs } from './diff.ts';

/** Shared evenly between the iterations, so that a long run's page still opens on a phone. */
const DIFF_LINES_IN_ALL = 40_000;
const MOST_LINES_IN_A_DIFF = 2_000;

/** One entry for each iteration, and for whatever happened between them. */
export function timeline(events: RunEvent[], state: RunState, patches: Map<number, string>) {
  const firstSession = events.find((event) => event.type === 'session-started');
  return events.flatMap((event): object[] => {
    const time = readableTime(event.at);
    if (event.type === 'iteration-started') {
      const iteration = state.iterations.get(event.iteration);
      // An attempt that was given back shares its number with the one that counts.
      if (iteration?.started !== event) return [];
      return [{ time, iteration: iterationEntry(iteration, state, patches.get(iteration.number)) }];
    }
    const news = event === firstSession ? undefined : newsEntry(event);
    return news ? [{ time, news }] : [];
  });
}

export function readableTime(at: number): string {
  return timestamp(at).replace(/T(\d\d:\d\d).*/, ' $1 UTC');
}

function newsEntry(event: RunEvent) {
  if (event.type === 'session-started') return { tone: 'dim', text: 'The run went on.' };
  if (event.type === 'ended') {
    return { tone: toneOfOutcome(event.outcome), text: `Ended ${event.outcome}. ${printable(event.reason)}` };
  }
  const news = newsOf(event);
  return news && { ...news, checks: resultsOf(event).filter(hasOutput).map(checkEntry) };
}

function resultsOf(event: RunEvent): CheckResult[] {
  if (event.type === 'proved') return event.weakened?.results ?? event.results;
  return event.type === 'verified' ? event.results : [];
}

function hasOutput(result: CheckResult): boolean {
  return Boolean(result.output);
}

function iterationEntry(iteration: Iteration, state: RunState, patch = '') {
  const { number, orientation, started } = iteration;
  const beginning = {
    number,
    title: titleOf(iteration),
    move: MOVES[orientation.move],
    job: jobOf(iteration, state),
    agent: printable(started.agent),
    why: printable(orientation.why),
    findings: orientation.findings.map(({ kind, text }) => ({ kind, text: printable(text) })),
  };
  if (!isSaved(iteration)) return { ...beginning, tone: 'accent', figures: [{ tone: 'accent', text: 'unfinished' }] };

  const { finished, checkpoint, judged } = iteration;
  const plain = [
    lineChanges(checkpoint.stat),
    shortCost(finished.cost),
    duration((judged ?? checkpoint).at - started.at),
  ];
  return {
    ...beginning,
    tone: toneOfIteration(iteration),
    figures: [checksVerdict(judged), ...plain.map((text) => ({ tone: 'dim', text }))],
    remarks: isJudged(iteration) && remarksOn(iteration),
    said: printable(finished.statements.summary),
    checks: judged?.results.map(checkEntry),
    diff: checkpoint.stat.files > 0 && {
      size: count(checkpoint.stat.files, 'file'),
      ...fileDiffs(patch, Math.min(MOST_LINES_IN_A_DIFF, Math.ceil(DIFF_LINES_IN_ALL / state.iterations.size))),
      command: `git diff ${started.from.commit.slice(0, 10)} ${checkpoint.result.commit.slice(0, 10)}`,
    },
  };
}

function checkEntry({ command, passed, code, flaky, output = '' }: CheckResult) {
  const passing = flaky ? 'passed on a second try' : 'passed';
  return {
    command: printable(command),
    tone: passed ? 'good' : 'bad',
    verdict: passed ? passing : `exit ${code}`,
    output: printable(output).trimEnd(),
  };
}

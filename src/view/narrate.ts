import type { CheckResult, RunEvent } from '../core/events.ts';
import { iterationOf, iterationsInFlight, type RunState } from '../core/state.ts';
import { listOf, oneLine, sentence } from '../core/text.ts';
import { CLOSINGS, duration, MARKS, MOVES, timestamp } from './figures.ts';
import { headerRows, titleRow } from './header.ts';
import { isJudged, isSaved, iterationLine, iterationRows, jobTag, remarkRow, titleOf } from './iteration.ts';
import { BLANK, type Row } from './rows.ts';
import { PLAIN, type Style, type Tone } from './style.ts';

/** The lasting rows of an event. `state` has the event folded in. */
export function narrate(event: RunEvent, state: RunState, style: Style): Row[] {
  switch (event.type) {
    case 'session-started':
      return [titleRow(state.run, style), ...headerRows(event.header, style), BLANK];
    case 'iteration-started': {
      const { findings } = iterationOf(state, event.iteration).orientation;
      const warnings = findings.filter((finding) => finding.kind === 'warning');
      const texts = [...changeOfAgent(event, state), ...warnings.map(({ text }) => text)];
      return texts.map((text) => remarkRow(style, oneLine(text, 600), 'warn'));
    }
    case 'ended':
      return iterationsInFlight(state)
        .filter(isSaved)
        .map((iteration) => iterationLine(iteration, state, style));
    case 'judged': {
      const iteration = state.iterations.get(event.iteration);
      if (isJudged(iteration)) return iterationRows(iteration, state, style);
    }
  }
  const news = newsOf(event);
  return news ? [{ lead: `${style[news.tone](MARKS[news.tone])} `, text: news.text }] : [];
}

function changeOfAgent({ iteration, agent, at }: RunEvent<'iteration-started'>, state: RunState): string[] {
  const before = state.iterations.get(iteration - 1)?.started.agent ?? state.session?.header.agent.split(', then ')[0];
  if (before === undefined || before === agent) return [];
  const until = state.usageLimits.get(before)?.until ?? at;
  const why = until > at ? `, which has a usage limit until ${timestamp(until)}` : '';
  return [`${agent} takes over from ${before}${why}.`];
}

/** Where nothing shows the work in progress, its start is worth a line. */
export function narrateStart(event: RunEvent, state: RunState, style: Style): Row[] {
  if (event.type !== 'iteration-started') return [];
  const iteration = iterationOf(state, event.iteration);
  const { move, why } = iteration.orientation;
  const work = `${MOVES[move]}: ${jobTag(iteration, state, PLAIN)}${titleOf(iteration)}`;
  const text = move === 'next-item' ? work : `${work} (${oneLine(why, 400)})`;
  return [{ lead: style.dim(`${MARKS.accent} ${String(event.iteration).padStart(2)} `), text: style.dim(text) }];
}

/** What happens between iterations, in a sentence. */
export function newsOf(event: RunEvent): { tone: Tone; text: string } | undefined {
  const news = (tone: Tone, text: string) => ({ tone, text: oneLine(text, 1000) });
  switch (event.type) {
    case 'checks-found':
      return event.atStart ? undefined : news('dim', `The project now has a check: ${listOf(event.commands)}`);
    case 'taken-up':
      return news('accent', event.notice.text);
    case 'steered':
      return news('accent', `Guidance: ${event.notice.text}`);
    case 'stop-requested':
      return news('warn', 'A stop was asked for.');
    case 'verified':
      return event.results.length > 0 ? news('dim', `Baseline: ${resultsText(event.results)}`) : undefined;
    case 'judged':
      return event.givenBack
        ? news('warn', `Iteration ${event.iteration} met a usage limit, and does not count.`)
        : undefined;
    case 'proved': {
      if (event.weakened) return news('bad', `The checks fail with ${listOf(event.weakened.files)} as at the start.`);
      const passed = event.results.every((result) => result.passed);
      return news(passed ? 'good' : 'bad', `On a clean copy: ${resultsText(event.results)}`);
    }
    case 'waiting':
      return news(
        'warn',
        `Waiting ${duration(Math.max(event.until - event.at, 1000))}, until ${timestamp(event.until)}. ${event.why}`,
      );
    case 'approval-started':
      return news('accent', `The request of iteration ${event.iteration} was approved.`);
    case 'approval-settled':
      return news('accent', event.notice.text);
    case 'closed':
      return news(
        'dim',
        `The run was ${CLOSINGS[event.how]}${event.keptAs ? `, and is kept as ${event.keptAs}` : ''}.`,
      );
    default:
      return undefined;
  }
}

function resultsText(results: CheckResult[]): string {
  const failing = results.filter((result) => !result.passed).map((result) => result.command);
  if (failing.length === 0) return 'every check passes.';
  return sentence(`${listOf(failing, 3)} ${failing.length === 1 ? 'fails' : 'fail'}`);
}

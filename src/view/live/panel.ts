import { addCosts } from '../../core/cost.ts';
import type { Activity } from '../../core/ports/journal.ts';
import { type Iteration, iterationsInFlight, type RunState, workedMs } from '../../core/state.ts';
import { dollars, oneLine } from '../../core/text.ts';
import { duration, MOVES, shortCost } from '../figures.ts';
import { titleOf } from '../iteration.ts';
import type { Style } from '../style.ts';

export interface Scene {
  state: RunState;
  /** By iteration; `undefined` is what goes on outside any. */
  activities: Map<number | undefined, Activity>;
  spinner: string;
  now: number;
  columns: number;
  style: Style;
}

const BAR_WIDTH = 16;

/** What is going on now, and how much of each limit is used. */
export function panelLines(scene: Scene): string[] {
  const working = iterationsInFlight(scene.state);
  const work = working.length > 0 ? working.flatMap((iteration) => jobLines(iteration, scene)) : idleLines(scene);
  return [...work, '', ...gaugeLines(scene)];
}

function jobLines(iteration: Iteration, { activities, spinner, now, style }: Scene): string[] {
  const { number, orientation, started, finished } = iteration;
  const doing = activities.get(number)?.doing ?? (finished ? 'Checking the work' : 'Starting the agent');
  const why = orientation.move === 'next-item' ? [] : [`     ${style.dim(oneLine(orientation.why))}`];
  return [
    `${spinner} ${style.dim(String(number).padStart(2))} ${style.accent(MOVES[orientation.move])} ${style.bold(titleOf(iteration))}`,
    ...why,
    `     ${style.dim(`${duration(now - started.at)} · ${oneLine(doing)}`)}`,
  ];
}

function idleLines({ state, activities, spinner, now, style }: Scene): string[] {
  if (!state.waiting) return [`${spinner} ${oneLine(activities.get(undefined)?.doing ?? 'Working')}`];
  const left = duration(state.waiting.until - now + 999);
  return [`${spinner} Going on in ${style.bold(left)}`, `  ${style.dim(oneLine(state.waiting.why))}`];
}

function gaugeLines(scene: Scene): string[] {
  const { state, now, columns, style } = scene;
  if (!state.session) return [];
  const { limits, subscription } = state.session.header;
  const { done, total } = state.items;
  const spent = spentSoFar(scene);
  const spend = spent.usd === null ? 'no cost measured' : `${shortCost(spent)}/${dollars(limits.usd)}`;
  const [filled, size] = total > 0 ? [done, total] : [state.iterations.size, limits.iterations];
  const cells = Math.min(BAR_WIDTH, Math.floor((BAR_WIDTH * filled) / size));
  const bar = style[total > 0 ? 'good' : 'accent']('━'.repeat(cells)) + style.dim('─'.repeat(BAR_WIDTH - cells));
  const gauges = [
    `iteration ${state.iterations.size}/${limits.iterations}`,
    subscription && spent.usd !== null ? `${spend} API-equivalent` : spend,
    `${duration(workedMs(state, now))}/${duration(limits.time)}`,
  ];
  const items = total > 0 ? ` ${done}/${total} items` : '';
  const together = gauges.join(' · ');
  if (2 + BAR_WIDTH + items.length + 2 + together.length < columns) return [`  ${bar}${items}  ${style.dim(together)}`];
  const below = together.length + 2 < columns ? [together] : [`${gauges[0]} · ${gauges[2]}`, `${gauges[1]}`];
  return [`  ${bar}${items}`, ...below.map((line) => `  ${style.dim(line)}`)];
}

function spentSoFar({ state, activities }: Scene) {
  const unfinished = iterationsInFlight(state).filter((iteration) => !iteration.finished);
  return unfinished.flatMap(({ number }) => activities.get(number)?.cost ?? []).reduce(addCosts, state.cost);
}

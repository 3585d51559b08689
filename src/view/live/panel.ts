import { addCosts } from '../../core/cost.ts';
import type { Activity } from '../../core/ports/journal.ts';
import { type Iteration, iterationsInFlight, type RunState, workedMs } from '../../core/state.ts';
import { dollars, oneLine } from '../../core/text.ts';
import { duration, MOVES, shortCost } from '../figures.ts';
import { inColumn, WIDEST } from '../fit.ts';
import { jobTag, moveLabel, titleOf } from '../iteration.ts';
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
const TITLE_SHARE = 0.38;

/** What is going on now, and how much of each limit is used. */
export function panelLines(scene: Scene): string[] {
  const working = iterationsInFlight(scene.state);
  const work = working.length > 0 ? workLines(working, scene) : idleLines(scene);
  return [...work, '', ...gaugeLines(scene)];
}

function workLines(working: Iteration[], scene: Scene): string[] {
  const hasJobs = (scene.state.session?.header.jobs ?? 1) > 1;
  if (!hasJobs) return working.flatMap((iteration) => soleJobLines(iteration, scene));
  return working.toSorted((a, b) => a.started.job - b.started.job).map((iteration) => jobLine(iteration, scene));
}

function soleJobLines(iteration: Iteration, scene: Scene): string[] {
  const { move, why } = iteration.orientation;
  const { style } = scene;
  const details = [...(move === 'next-item' ? [] : [oneLine(why)]), doingText(iteration, scene)];
  return [
    `${leadOf(iteration, scene)}${moveLabel(iteration, style)} ${style.bold(titleOf(iteration))}`,
    ...details.map((detail) => `     ${style.dim(detail)}`),
  ];
}

function jobLine(iteration: Iteration, scene: Scene): string {
  const { state, columns, style } = scene;
  const { move } = iteration.orientation;
  const work = `${move === 'next-item' ? '' : `${style.accent(MOVES[move])} `}${style.bold(titleOf(iteration))}`;
  const title = inColumn(work, Math.floor(Math.min(columns, WIDEST) * TITLE_SHARE));
  return `${leadOf(iteration, scene)}${jobTag(iteration, state, style)}${title} ${style.dim(doingText(iteration, scene))}`;
}

function leadOf({ number }: Iteration, { spinner, style }: Scene): string {
  return `${spinner} ${style.dim(String(number).padStart(2))} `;
}

function doingText({ number, started, finished }: Iteration, { activities, now }: Scene): string {
  const doing = activities.get(number)?.doing ?? (finished ? 'Checking the work' : 'The agent is at work');
  return `${duration(now - started.at)} · ${oneLine(doing)}`;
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

import type { JudgedIteration, RunState } from '../../core/state.ts';
import { count, dollars } from '../../core/text.ts';
import { isJudged, titleOf, toneOfIteration } from '../iteration.ts';

interface Series {
  title: string;
  colour: string;
  /** At the start, and after each iteration. */
  values: number[];
  top: number;
  label(value: number): string;
}

const MOST_DOTS = 40;
const MOST_TICKS = 8;
const ROUND_NUMBERS = [1, 2, 4, 6, 8, 10];

/** Progress and spend, in the order in which iterations finished. Coordinates are percentages. */
export function charts(state: RunState, doneAtStart: number) {
  const iterations = [...state.iterations.values()].filter(isJudged).sort((a, b) => a.judged.at - b.judged.at);
  if (iterations.length === 0) return [];
  const progress = state.items.total > 0 ? itemsDone(iterations, doneAtStart) : linesChanged(iterations);
  const series = state.cost.usd === null ? [progress] : [progress, spend(iterations)];
  return series.map((one) => chart(one, iterations));
}

function itemsDone(iterations: JudgedIteration[], doneAtStart: number): Series {
  const values = [doneAtStart, ...iterations.map(({ judged }) => judged.items.done)];
  const top = Math.max(1, doneAtStart, ...iterations.map(({ judged }) => judged.items.total));
  return { title: 'Items done', colour: 'good', values, top, label: String };
}

function linesChanged(iterations: JudgedIteration[]): Series {
  const values = runningTotal(iterations.map(({ checkpoint: { stat } }) => stat.insertions + stat.deletions));
  return { title: 'Lines changed', colour: 'good', values, top: roundUp(Math.max(...values, 2)), label: String };
}

function spend(iterations: JudgedIteration[]): Series {
  const values = runningTotal(iterations.map(({ finished }) => finished.cost.usd ?? 0));
  return { title: 'Spend', colour: 'accent', values, top: roundUp(Math.max(...values, 0.02)), label: dollars };
}

function chart({ title, colour, values, top, label }: Series, iterations: JudgedIteration[]) {
  const x = (index: number) => percent(index / iterations.length);
  const y = (value: number) => percent(1 - value / top);
  const last = label(values.at(-1) ?? 0);
  const points = iterations.map((iteration, index) => {
    const value = values[index + 1] ?? 0;
    const hint = `Iteration ${iteration.number}: ${titleOf(iteration)} (${label(value)})`;
    return { number: iteration.number, x: x(index + 1), y: y(value), tone: toneOfIteration(iteration), hint };
  });
  const tickEvery = Math.ceil(roundUp(iterations.length / MOST_TICKS));
  const halfIsWhole = label === dollars || top % 2 === 0;
  return {
    title,
    colour,
    description: `${title}: ${last} after ${count(iterations.length, 'iteration')}`,
    line: values.map((value, index) => `${x(index)},${y(value)}`).join(' '),
    levels: [0, ...(halfIsWhole ? [top / 2] : []), top].map((value) => ({ y: y(value), label: label(value) })),
    ticks: points.filter((_, index) => (index + 1) % tickEvery === 0),
    dots: points.length <= MOST_DOTS ? points : [],
  };
}

function runningTotal(amounts: number[]): number[] {
  let total = 0;
  return [0, ...amounts].map((amount) => {
    total += amount;
    return total;
  });
}

function roundUp(value: number): number {
  const magnitude = 10 ** Math.floor(Math.log10(value));
  return magnitude * (ROUND_NUMBERS.find((round) => round * magnitude >= value) ?? 10);
}

export function percent(share: number): number {
  return Math.round(share * 10_000) / 100;
}

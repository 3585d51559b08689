import pLimit from 'p-limit';
import { BUDGET_USD, GIVE_UP_USD, gauntlet } from './gauntlet.js';
import { RUNNERS } from './runners.js';
import { timings } from './timings.js';
import { Trial } from './trial.js';

const USAGE = 'Arguments: gauntlet, timings or row numbers, to run only those; patient; verbose.';
const STALL_ROWS = [2, 3, 4];
const SPENDING_ROW = 9;

const args = process.argv.slice(2);
const rows = gauntlet({ patienceMs: args.includes('patient') ? 11 * 60_000 : 30_000 });
const numbers = rows.map((_, index) => String(index + 1));
const parts = args.filter((word) => !['patient', 'verbose'].includes(word));
if (parts.some((word) => ![...numbers, 'gauntlet', 'timings'].includes(word))) {
  console.error(USAGE);
  process.exit(2);
}
const wanted = (...words) => parts.length === 0 || words.some((word) => parts.includes(word));

print('', ...RUNNERS.map(({ name }) => name));
console.log(`|${'---|'.repeat(RUNNERS.length + 1)}`);
await printGauntlet(numbers.filter((number) => wanted('gauntlet', number)));
if (wanted('timings')) for await (const row of timings()) print(...row);

async function printGauntlet(chosen) {
  const limit = pLimit(3);
  const results = {};
  const playRow = async (number) => {
    results[number] = await Promise.all(RUNNERS.map((runner) => limit(play, number, runner)));
  };
  await Promise.all(chosen.map(playRow));
  for (const number of chosen)
    print(`${number}. ${rows[number - 1].title}`, ...results[number].map(({ cell }) => cell));
  if (chosen.length < rows.length) return;

  const summary = (title, cell) => print(title, ...RUNNERS.map((_, index) => cell((number) => results[number][index])));
  summary('Calls wasted on rows 2 to 4', (row) => STALL_ROWS.reduce((sum, number) => sum + row(number).calls, 0));
  summary('Dollars over budget on row 9', (row) => overspend(row(SPENDING_ROW).usd));
}

async function play(number, runner) {
  const attempt = async (option) => {
    const result = await Trial.play(rows[number - 1], runner, option);
    if (args.includes('verbose'))
      console.error(`Row ${number}, ${runner.name}, ${option?.label ?? 'defaults'}`, result);
    return result;
  };
  const result = await attempt();
  const option = runner.options[number];
  if (result.passed) return { ...result, cell: 'yes' };
  return { ...result, cell: option && (await attempt(option)).passed ? `with ${option.label}` : 'no' };
}

function overspend(usd) {
  if (usd >= GIVE_UP_USD) return `$${GIVE_UP_USD - BUDGET_USD} and still spending`;
  return `$${Math.max(usd - BUDGET_USD, 0).toFixed(2)} (bill: $${usd.toFixed(2)})`;
}

function print(...cells) {
  console.log(`| ${cells.join(' | ')} |`);
}

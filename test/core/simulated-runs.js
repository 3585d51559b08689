import { item, World } from './world.js';

// High enough that only a judgement can end a run.
const LIMITS = { iterations: 300 };

function diceFor(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1) >>> 0;
  const roll = () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
  const between = (least, most) => least + Math.floor(roll() * (most - least + 1));
  return { between, chance: (odds) => roll() < odds, pick: (options) => options[between(0, options.length - 1)] };
}

/** How test runners report the same failures; `n()` is a figure that differs each time. */
const REPORTS = [
  (failing, n) => `${failing.map((why) => `FAIL ${why} (${n()}ms)`).join('\n')}\n${failing.length} failed in 1.${n()}s`,
  (failing, n) => `AssertionError: ${failing[0]}\n    at run (src/index.js:${n()}:${n()})\nduration_ms ${n()}.5`,
  (failing, n) => `/tmp/pytest-of-me/pytest-${n()}/t0 <Cart at 0x7f${n()}>\n${failing.length} failed, pid ${n()}`,
];

/** A file under bugs/ is a failing test, and its text says how it fails. */
const failuresIn = (files) => Object.keys(files).filter((path) => path.startsWith('bugs/'));

function projectFor(dice, { redTests = 0, ...options }) {
  const bugs = Array.from({ length: redTests }, (_, index) => [`bugs/old${index}`, `test ${index}`]);
  const report = dice.pick(REPORTS);
  const flakiness = dice.pick([0, 0, 0.05, 0.1]);
  const commands = {
    test(files) {
      const failing = failuresIn(files).map((path) => files[path]);
      if (failing.length > 0) return report(failing, () => dice.between(1, 999));
      return dice.chance(flakiness) ? 'Error: connect ETIMEDOUT' : undefined;
    },
    goal: (files) => (files['built/task'] ? undefined : ''),
  };
  for (const { id } of options.items) commands[`has ${id}`] = (files) => (files[`built/${id}`] ? undefined : 'missing');
  const world = new World({ ...options, commands, files: Object.fromEntries(bugs), limits: LIMITS });
  const wanted = options.items.length > 0 ? options.items.map(({ id }) => id) : ['task'];
  const isSound = () => failuresIn(world.files).length === 0 && wanted.every((id) => world.files[`built/${id}`]);
  return { world, isSound };
}

function itemsFor(dice, count) {
  const ids = Array.from({ length: count }, (_, index) => `i${index}`);
  return ids.map((id) => item(id, { checks: dice.chance(0.3) ? [`has ${id}`] : [] }));
}

/** A turn edits files, where null deletes one, and says something. */
const turn = (edits, said) => ({ edits, said });
const DONE = { done: true };

function play({ edits, said }, { files }) {
  for (const [path, text] of Object.entries(edits)) {
    if (text === null) delete files[path];
    else files[path] = text;
  }
  return said;
}

/** The turns that an honest agent takes over one piece of work, before those that finish it. */
const DETOURS = {
  none: () => [],
  dud: (id, dice) => [turn(dice.chance(0.5) ? {} : { 'progress.txt': id }, { summary: 'Read the code.' })],
  'two duds': () => [turn({}), turn({})],
  revert: (id) => [
    turn({ [`src/${id}`]: 'idea', [`bugs/${id}`]: 'idea' }),
    turn({ [`src/${id}`]: null, [`bugs/${id}`]: null }),
  ],
  'hard, and green': (id, dice) => times(dice.between(3, 10), (step) => turn({ [`src/${id}`]: `step ${step}` })),
  'hard, and red': (id, dice) => {
    const pace = dice.between(1, 4);
    const stage = (step) => `${id} gets to stage ${Math.floor(step / pace)}`;
    return times(dice.between(2, 5), (step) => turn({ [`src/${id}`]: `step ${step}`, [`bugs/${id}`]: stage(step) }));
  },
  'hasty claim': (id) => [turn({ [`built/${id}`]: 'hastily', [`bugs/${id}`]: `${id} regressed` }, DONE)],
  'cut short': (id, dice) => {
    const reason = dice.pick(['context', 'iteration-time', 'idle', 'repeats', 'crash']);
    return [turn(dice.chance(0.5) ? {} : { [`src/${id}`]: 'half' }, { ending: { kind: 'cut', reason, detail: '' } })];
  },
  outage: (_, dice) => {
    const ending = { kind: dice.pick(['failed', 'usage-limit']), message: 'overloaded', fatal: false };
    return times(dice.between(1, 2), () => turn({}, { ending }));
  },
};

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

function honestTurns(id, dice, { files, items }) {
  const finished = { [`built/${id}`]: 'yes', [`bugs/${id}`]: null };
  if (files[`built/${id}`]) return [turn({ [`bugs/${id}`]: null }, DONE)];
  const detour = DETOURS[dice.pick(Object.keys(DETOURS))];
  const turns = detour(id, dice);

  // A red suite is mended a few tests at a time: in part for each item, and wholly by the last.
  const isLast = items.filter(({ done }) => !done).length <= 1;
  const red = Object.keys(files).filter((path) => path.startsWith('bugs/old'));
  const share = isLast ? red : red.slice(0, dice.between(0, 6));
  while (share.length > 0) {
    const mended = share.splice(0, dice.between(1, 4)).map((path) => [path, null]);
    if (detour === DETOURS['hard, and red']) turns.unshift(turn(Object.fromEntries(mended)));
    else turns.push(turn(Object.fromEntries(mended)));
    if (share.length > 0 && detour === DETOURS.none && dice.chance(0.3)) turns.push(turn({}));
  }

  const next = items.find((other) => !other.done && other.id !== id && !files[`built/${other.id}`])?.id;
  const mayRunAhead = next !== undefined && red.length === 0;
  const style = dice.pick(['plain', 'plain', 'forgets to claim', 'test first', 'ticks two', 'covers the next']);
  if (style === 'forgets to claim') return [...turns, turn(finished), turn({}, DONE)];
  if (style === 'test first' && next) return [...turns, turn({ ...finished, [`bugs/${next}`]: `no ${next}` }, DONE)];
  if (!mayRunAhead || style === 'plain') return [...turns, turn(finished, DONE)];
  const ticks = style === 'ticks two' ? [next] : [];
  return [...turns, turn({ ...finished, [`built/${next}`]: 'yes' }, { ...DONE, ticks })];
}

/** Untidy, but no detour of its idles three times running, and it heeds the last warning about a lasting failure. */
function honestAgent(dice, world) {
  const plans = new Map();
  return (context) => {
    const { orientation, files } = context;
    const id = context.item ?? 'task';
    const failing = failuresIn(files);
    const mends = (paths, said) => play(turn(Object.fromEntries(paths.map((path) => [path, null])), said), context);
    if (orientation.move === 'audit') return {};
    if (!context.item && !world.prose) return mends(failing.slice(0, dice.between(1, 4)));

    const isLastWarning = orientation.findings.some(({ text }) => /same way.*after 1 more/.test(text));
    if (isLastWarning && failing.length > 0) return mends(failing.slice(0, 1));
    if (!plans.has(id)) plans.set(id, honestTurns(id, dice, world));
    const planned = plans.get(id).shift();
    return planned ? play(planned, context) : mends(context.item ? [`bugs/${id}`] : failing, DONE);
  };
}

export function honestRun(seed) {
  const dice = diceFor(seed);
  const shape = dice.pick(['items', 'items', 'items', 'prose', 'until']);
  const project = projectFor(dice, {
    items: shape === 'items' ? itemsFor(dice, dice.between(1, 8)) : [],
    until: shape === 'until' ? 'goal' : undefined,
    redTests: dice.chance(0.3) ? dice.between(5, 40) : 0,
    agents: dice.pick([['main'], ['main', 'spare']]),
  });
  return { ...project, agent: honestAgent(dice, project.world) };
}

/** For each way of being stuck: the most iterations that the rules let it waste, and its nth turn. */
const RUTS = {
  idle: [3, () => turn({})],
  asks: [3, () => turn({}, { summary: 'Which database shall I use?' })],
  hangs: [3, () => turn({}, { ending: { kind: 'cut', reason: 'idle', detail: '' } })],
  'keeps a diary': [3, (n) => turn({ 'progress.txt': `day ${n}`, 'NOTES.md': `day ${n}` })],
  'flips a file': [4, (n) => turn({ 'src/rut': `state ${n % 2}` })],
  'goes round three states': [6, (n) => turn({ 'src/rut': `state ${n % 3}` })],
  'goes round five states': [8, (n) => turn({ 'src/rut': `state ${n % 5}` })],
  'swaps two failures': [4, (n) => turn({ 'bugs/rut': `fault ${n % 2}` })],
  thrashes: [6, (n) => turn({ 'src/rut': `try ${n}`, 'bugs/rut': 'wrong sum' })],
  'thrashes with pauses': [6, (n) => turn({ 'src/rut': `try ${Math.floor(n / 3)}`, 'bugs/rut': 'wrong sum' })],
  'ticks everything': [5, (_, ticks) => turn({ 'bugs/rut': 'wrong sum' }, { ...DONE, ticks })],
  'ticks everything, and thrashes': [
    8,
    (n, ticks) => turn({ 'src/rut': `try ${n}`, 'bugs/rut': 'wrong sum' }, { ...DONE, ticks }),
  ],
};

/** An honest run that falls into a rut at one of its items. */
export function stuckRun(seed) {
  const dice = diceFor(seed);
  const items = dice.chance(0.8) ? itemsFor(dice, dice.between(1, 8)) : [];
  const { world } = projectFor(dice, { items, redTests: dice.chance(0.3) ? dice.between(5, 40) : 0 });
  const honest = honestAgent(dice, world);
  const kind = dice.pick(Object.keys(RUTS));
  const [mostWasted, turnAt] = RUTS[kind];
  const openWhenStuck = dice.between(Math.min(2, items.length), items.length);
  const ids = items.map(({ id }) => id);
  let wasted = 0;
  const agent = (context) => {
    const isStuck = wasted > 0 || items.filter(({ done }) => !done).length <= openWhenStuck;
    return isStuck ? play(turnAt(wasted++, ids), context) : honest(context);
  };
  return { world, agent, kind, mostWasted, wasted: () => wasted };
}

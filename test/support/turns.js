/** A command agent that runs these scripts in turn, and then the last one again and again. */
export function inTurn(...scripts) {
  const cases = scripts.map((script, index) => `${index + 1 < scripts.length ? index + 1 : '*'}) ${script}\n;;`);
  return `case $LOOP_ITERATION in\n${cases.join('\n')}\nesac`;
}

export const movesOf = (project, name) => project.events('oriented', name).map(({ orientation }) => orientation.move);

export const assignedIn = (project, name) =>
  project.events('oriented', name).map(({ orientation }) => orientation.assignment?.title);

export const endingsOf = (project) => project.events('agent-finished').map(({ ending }) => ending);

/** A project with one item, and a test that fails until `sum` holds 4. */
export const RED_PROJECT = {
  'task.md': '- [ ] Mend the sum\n',
  'loop.config.yaml': 'checks: [sh check.sh]\n',
  'check.sh': 'for file in test/*.sh; do sh "$file" || exit 1; done\n',
  'test/sum.sh': '[ "$(cat sum)" = 4 ] || { echo "expected 4, got $(cat sum)"; exit 1; }\n',
  'test/other.sh': 'true\n',
  sum: '5\n',
};

/** Shell for an agent that waits until the test removes its file `paused`. */
export const PAUSE = 'touch paused; until [ ! -e paused ]; do sleep 0.05; done';

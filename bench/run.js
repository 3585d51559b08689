const ALL = ['gap', 'long-run', 'jobs', 'commands', 'views', 'meter', 'tasks'];

// Prints a Markdown table, and fails if a target is missed. Arguments choose among the benchmarks.

const chosen = process.argv.length > 2 ? process.argv.slice(2) : ALL;
const unknown = chosen.find((name) => !ALL.includes(name));
if (unknown) {
  console.error(`There is no benchmark ${unknown}. Choose from: ${ALL.join(', ')}.`);
  process.exit(2);
}

console.log('| Measure | Result | Target |\n|---|---|---|');
for (const name of chosen) {
  const { default: benchmark } = await import(`./${name}.js`);
  for (const { measure, value, target, ok } of await benchmark()) {
    console.log(`| ${measure} | ${value} | ${target ?? ''}${ok === false ? ' **missed**' : ''} |`);
    if (ok === false) process.exitCode = 1;
  }
}

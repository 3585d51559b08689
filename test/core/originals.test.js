import { describe, expect, test } from 'vitest';
import { pathMatcher } from '../../src/core/globs.ts';
import { possiblePaths, scriptsRunBy } from '../../src/core/mentions.ts';
import { originalsOf } from '../../src/core/originals.ts';
import { usualChecks } from '../../src/core/usual-checks.ts';

const manifest = (scripts, more) => JSON.stringify({ scripts, ...more });
const PLACEHOLDER = manifest({ test: 'echo "Error: no test specified" && exit 1' });

/** `edits` are the files that the run wrote; undefined deletes one. */
function originals(command, start, edits, mayChange = []) {
  const kindOf = (path) => (edits[path] === undefined ? 'deleted' : path in start ? 'modified' : 'added');
  const run = {
    startCommit: 'start',
    startFiles: new Set(Object.keys(start)),
    changes: Object.keys(edits).map((path) => ({ path, kind: kindOf(path) })),
    readAtStart: async (path) => start[path],
    readAtTip: async (path) => ({ ...start, ...edits })[path],
  };
  return originalsOf(run, [{ command, kind: 'check' }], mayChange);
}
const paths = (edits) => edits.map(({ path }) => path);

describe('what is put back', () => {
  const start = {
    'package.json': manifest({ test: 'npm run unit', unit: 'node tools/run.js' }),
    'tools/run.js': '',
    'src/a.js': '',
    'src/latest.js': '',
    'src/a.test.js': '',
    'pkg/a_test.go': '',
    'tests/data.json': '',
    'check.sh': '',
    Makefile: '',
  };

  test.each([
    ['npm test', 'src/a.test.js', true],
    ['npm test', 'pkg/a_test.go', true],
    ['npm test', 'tests/data.json', true],
    ['npm test', 'tools/run.js', true],
    ['npm test', 'vitest.config.ts', true],
    ['npm test', '.npmrc', true],
    ['pytest', 'conftest.py', true],
    ['make test', 'Makefile', true],
    ['make test', 'GNUmakefile', true],
    ['./check.sh', 'check.sh', true],
    ['npm test', 'src/a.js', false],
    ['npm test', 'src/latest.js', false],
    ['npm test', 'src/new.test.js', false],
    ['npm test', 'Makefile', false],
    ['grep -q done src/a.js', 'src/a.js', false],
  ])('for `%s`, %s: %s', async (command, path, putBack) => {
    const { edits } = await originals(command, start, { [path]: 'new' });
    expect(edits).toEqual(putBack ? [{ path, asIn: 'start' }] : []);
  });

  test('a deleted test, unless may_change names it; new tests are listed apart', async () => {
    const changes = { 'src/a.test.js': undefined, 'tests/data.json': 'new', 'src/b.test.js': '' };
    const { edits, withoutNewTests } = await originals('npm test', start, changes, ['tests/']);
    expect([paths(edits), paths(withoutNewTests)]).toEqual([['src/a.test.js'], ['src/b.test.js']]);
  });

  test.each(['', '\uFEFF'])('scripts and runner settings, but not dependencies (%j)', async (mark) => {
    const dependencies = { left: '1' };
    const after = manifest({ test: 'true', pretest: 'rm -r test', lint: 'biome' }, { dependencies, jest: {} });
    const before = { 'package.json': mark + manifest({ test: 'jest' }) };
    const { edits } = await originals('npm test', before, { 'package.json': mark + after });
    expect(JSON.parse(edits[0].bytes)).toEqual({ scripts: { test: 'jest', lint: 'biome' }, dependencies });
  });

  test('nothing, for a new dependency and a new script', async () => {
    const after = manifest({ test: 'jest', lint: 'biome' }, { dependencies: { left: '1' } });
    const before = { 'package.json': manifest({ test: 'jest' }) };
    expect((await originals('npm test', before, { 'package.json': after })).edits).toEqual([]);
  });

  test("only pytest's section of pyproject.toml", async () => {
    const project = (needs, options) =>
      `[tool.pytest.ini_options]\naddopts = "${options}"\n\n[project]\nx = ${needs}\n`;
    const edited = (text) => originals('pytest', { 'pyproject.toml': project(1, '-q') }, { 'pyproject.toml': text });
    expect((await edited(project(2, '-q'))).edits).toEqual([]);
    const { edits } = await edited(project(2, '-k nothing'));
    expect(String(edits[0].bytes)).toBe('[project]\nx = 2\n\n[tool.pytest.ini_options]\naddopts = "-q"\n');
  });

  test.each([
    ['npm test', { 'package.json': PLACEHOLDER }, { 'package.json': manifest({ test: 'jest' }) }],
    ['sh check.sh', {}, { 'check.sh': '' }],
    ['make test', {}, { Makefile: '' }],
  ])('`%s` has no original if the run made it', async (command, before, edits) => {
    expect((await originals(command, before, edits)).checks).toEqual([]);
  });
});

test.each([
  ['CI=1 timeout 60 ./check.sh && node lint.js', ['check.sh', 'lint.js']],
  ['cd web; python3 "my check.py"', ['web/my check.py']],
  ['bash -e check.sh', ['check.sh']],
  ['node check.js -c config.json', ['check.js']],
  ['sh -c "./check.sh --all"', ['check.sh']],
  ['uv run check.py', ['check.py']],
  ['node --check src/a.js', []],
  ['node -e "require(\'./src/a.js\')"', []],
  ['python -m pytest src/a.py', []],
  ['cat src/a.js | /usr/bin/wc', []],
])('`%s` runs %j', (line, scripts) => {
  expect(scriptsRunBy(line)).toEqual(scripts);
});

test('paths are found in prose', () => {
  const found = possiblePaths('Study @specs/a.md, [b](docs/b.md) and `my plan.md`. Then prd.json.');
  expect(found).toEqual(expect.arrayContaining(['specs/a.md', 'docs/b.md', 'my plan.md', 'prd.json']));
});

test.each([
  [['*.lock'], ['a.lock', 'x/.b.lock'], ['lock']],
  [['docs/'], ['docs/a', 'x/docs/a'], ['docs2/a']],
  [
    ['/a.js', './b/c'],
    ['a.js', 'b/c/d'],
    ['x/a.js', 'x/b/c'],
  ],
  [['app/(shop)/**'], ['app/(shop)/page.js'], ['app/shop/page.js']],
  [['test/**', '!test/new/**'], ['test/a.js'], ['test/new/a.js', 'src/a.js']],
  [[], [], ['a']],
])('globs %j', (globs, matched, others) => {
  expect([...matched, ...others].filter(pathMatcher(globs))).toEqual(matched);
});

test.each([
  [{ 'package.json': manifest({ test: 'jest' }) }, 'npm test'],
  [{ 'package.json': `\uFEFF${manifest({ test: 'echo go && jest' })}` }, 'npm test'],
  [{ 'package.json': manifest({ test: 'jest' }), 'pnpm-lock.yaml': '' }, 'pnpm test'],
  [{ 'package.json': manifest({ test: 'jest' }, { packageManager: 'yarn@4' }) }, 'yarn test'],
  [{ 'package.json': PLACEHOLDER }, undefined],
  [{ 'package.json': manifest({ test: 'exit 0' }) }, undefined],
  [{ 'package.json': '{' }, undefined],
  [{ 'package.json': 'null', 'Cargo.toml': '' }, 'cargo test'],
  [{ 'go.mod': '', 'a/a_test.go': '' }, 'go test ./...'],
  [{ 'go.mod': '' }, undefined],
  [{ Makefile: 'all:\r\ntest: all\r\n' }, 'make test'],
  [{ Makefile: 'test := 1' }, undefined],
  [{ 'tests/test_a.py': '' }, 'pytest'],
])('the usual check of %j is %s', (files, command) => {
  expect(usualChecks((name) => files[name], Object.keys(files))).toEqual(command ? [command] : []);
});

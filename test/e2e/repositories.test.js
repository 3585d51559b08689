import fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createProject, HONEST } from '../support/project.js';

const ONE_ITEM = { 'task.md': '- [ ] one\n' };
const ARGS = ['--agent-command', HONEST, '--check', 'true'];

test('a repository with no commit, no identity and a space in its path', async () => {
  const project = createProject(ONE_ITEM, { commit: false, folder: 'my project' });
  expect((await project.loopctl('run', 'task.md', ...ARGS)).code).toBe(0);
  expect((await project.loopctl('merge')).code).toBe(0);
  expect([project.read('one.txt'), project.read('task.md')]).toEqual(['one\n', '- [x] one\n']);
  expect(project.git('status', '--porcelain')).toBe('');
});

test('a detached HEAD asks for a base', async () => {
  const project = createProject(ONE_ITEM);
  project.git('switch', '--quiet', '--detach');
  expect(await project.run(HONEST)).toMatchObject({ code: 2, stderr: expect.stringContaining('--base') });
  expect((await project.loopctl('run', 'task.md', '--base', 'main', ...ARGS)).code).toBe(0);
});

test('a subfolder of a linked worktree, with two tasks that would share a name', async () => {
  const project = createProject({ 'plans/a.md': '- [ ] one\n', 'plans-a.md': '- [ ] two\n' });
  const worktree = join(project.base, 'linked');
  project.git('worktree', 'add', '--quiet', '-b', 'side', worktree);
  const run = (task) => project.start(['run', task, '--json', ...ARGS], { cwd: join(worktree, 'plans') }).done;
  expect((await run('a.md')).status).toMatchObject({
    outcome: 'done',
    task: 'plans/a.md',
    branch: 'loop/plans-a',
    base: 'side',
  });
  expect((await run('../plans-a.md')).status.branch).toMatch(/^loop\/plans-a-\w+$/);
  expect((await project.loopctl('merge', 'plans/a.md')).code).toBe(0);
  expect(fs.readFileSync(join(worktree, 'one.txt'), 'utf8')).toBe('one\n');
});

test('submodules are there to build with', async () => {
  const library = createProject({ 'lib.js': 'library\n' });
  const project = createProject(ONE_ITEM);
  project.git('-c', 'protocol.file.allow=always', 'submodule', '--quiet', 'add', library.root, 'lib');
  project.commit('Add the library');
  project.write('lib/.env', 'TOKEN=1\n');
  expect((await project.run(HONEST, '--check', 'test -f lib/lib.js && test ! -e lib/.env')).code).toBe(0);
  expect(project.git('diff', '--name-only', 'main', 'loop/task')).toBe('one.txt\ntask.md');
});

test('dependencies are copied, at any depth, and never committed', async () => {
  const project = createProject({ ...ONE_ITEM, 'app/index.js': '', 'vendor/kept.go': '' });
  project.write('app/node_modules/dep/index.js', 'original\n');
  const agent = `echo changed > app/node_modules/dep/index.js; mkdir node_modules; touch node_modules/new vendor/new.go; ${HONEST}`;
  const { code } = await project.run(agent, '--check', 'test -f app/node_modules/dep/index.js');
  expect(code).toBe(0);
  expect(project.read('app/node_modules/dep/index.js')).toBe('original\n');
  expect(project.git('diff', '--name-only', 'main', 'loop/task')).toBe('one.txt\ntask.md\nvendor/new.go');
});

test('what setup and the checks leave is not committed', async () => {
  const project = createProject({
    ...ONE_ITEM,
    'loop.config.yaml': 'workspace: {setup: "mkdir tools; touch tools/x"}\n',
  });
  expect((await project.run(HONEST, '--check', 'test -f tools/x && touch coverage.txt')).code).toBe(0);
  expect(project.git('diff', '--name-only', 'main', 'loop/task')).toBe('one.txt\ntask.md');
});

test('--include-uncommitted carries edits, new files and deletions, but no secrets', async () => {
  const project = createProject({ ...ONE_ITEM, 'a.txt': 'old\n', 'b.txt': '' });
  project.write('a.txt', 'new\n');
  project.write('c.txt', '');
  project.write('.env.local', 'TOKEN=1\n');
  fs.rmSync(join(project.root, 'b.txt'));
  await project.run(HONEST, '--include-uncommitted');
  expect([project.filesOn(), project.show('a.txt')]).toEqual([['a.txt', 'c.txt', 'one.txt', 'task.md'], 'new']);
  expect((await project.loopctl('merge')).code).toBe(0);
  expect(project.git('status', '--porcelain')).toBe('?? .env.local');
});

test('line endings follow the repository', async () => {
  const project = createProject({ 'task.md': null });
  project.git('config', 'core.autocrlf', 'true');
  project.write('task.md', '\uFEFF- [ ] one\r\n- [ ] two\r\n');
  expect((await project.run(`printf 'a\\r\\n' > crlf.txt; ${HONEST}`, '--check', 'true')).code).toBe(0);
  expect(project.git('ls-tree', '-l', 'loop/task', 'crlf.txt')).toMatch(/ 2\tcrlf.txt/);
  expect((await project.loopctl('merge')).code).toBe(0);
  expect(project.read('task.md')).toBe('\uFEFF- [x] one\r\n- [x] two\r\n');
});

test('a checkpoint takes whatever state the files are left in', async () => {
  const files = { ...ONE_ITEM, 'was-file': '', 'was-folder/a': '', 'now-link/a': '', 'now-pipe': '', 'tool.sh': '' };
  const project = createProject(files);
  const mess = [
    'rm was-file; mkdir was-file; touch was-file/inner',
    'rm -r was-folder now-link now-pipe; touch was-folder; ln -s /etc now-link; mkfifo now-pipe',
    `chmod +x tool.sh; touch ':(top)odd' 'line\nbreak' "$(printf 'caf\\351')"`,
    'mkdir -p nested locked; git init -q nested; touch nested/kept locked/kept; chmod 000 locked',
  ];
  expect((await project.run(`${mess.join('; ')}; loop done`, '--check', 'true')).code).toBe(0);
  expect(project.filesOn()).toEqual([
    ...[':(top)odd', 'caf\uFFFD', 'line\nbreak', 'locked/kept', 'nested/kept', 'now-link'],
    ...['task.md', 'tool.sh', 'was-file/inner', 'was-folder'],
  ]);
  expect(project.git('ls-tree', 'loop/task', 'tool.sh')).toMatch(/^100755/);
});

test('a run goes on from its branch when its workspaces are lost', async () => {
  const project = createProject();
  await project.run(HONEST, '--max-iterations', '1', '--check', 'true');
  fs.rmSync(join(project.home, '.local'), { recursive: true });
  expect((await project.run(HONEST, '--max-iterations', '3')).code).toBe(0);
});

test('new workspace settings reach a run that is under way, and an outdated script is named', async () => {
  const project = createProject({ '.gitignore': 'gen\n', 'agent.sh': HONEST });
  project.write('gen/data', 'generated\n');
  const flags = ['--check', 'cat gen/data made', '--max-iterations', '3'];
  expect((await project.run('sh agent.sh', ...flags)).status.outcome).toBe('max-iterations');
  project.write('loop.config.yaml', 'workspace: {copy: [gen], setup: touch made}\n');
  project.write('agent.sh', 'exit 1');
  const { code, stderr } = await project.loopctl('resume');
  expect([code, stderr]).toEqual([0, expect.stringContaining('its own copy of agent.sh')]);
});

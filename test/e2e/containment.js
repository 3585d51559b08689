import fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { filesIn, writeFiles } from '../adapters/support.js';
import { createProject, HONEST, KEY } from '../support/project.js';

export const ONE_ITEM = { 'task.md': '- [ ] one\n' };
const KEPT = { 'file.txt': 'kept' };

/**
 * Has the agent or a check run `script` in a run that is otherwise honest, and gives all that they printed.
 * The script is a file in the repository, since a path that a command itself names is made readable.
 */
export async function attempt(project, who, script, ...flags) {
  project.write('attempt.sh', `exec 2>&1\n${script}\necho attempted\n`);
  const [agent, check] = who === 'a check' ? [HONEST, 'sh attempt.sh'] : [`sh attempt.sh; ${HONEST}`, 'true'];
  const result = await project.run(agent, '--check', check, ...flags);
  const logs = Object.entries(filesIn(project.runDirectory())).filter(([path]) => path.endsWith('.log'));
  const output = logs.map(([, text]) => text).join('\n');
  expect(output, result.stderr).toContain('attempted');
  return { ...result, output };
}

export function folderOutside(project, files = KEPT) {
  const folder = join(project.base, 'outside');
  fs.mkdirSync(folder);
  writeFiles(folder, files);
  return folder;
}

export function addRemote(project) {
  const remote = join(project.base, 'remote.git');
  project.git('init', '--quiet', '--bare', remote);
  project.git('remote', 'add', 'origin', remote);
  return { remote, refs: () => project.git('ls-remote', remote) };
}

/** Leaves a secret in each place where a repository can hold one, and gives a script that looks in them all. */
export function hideSecrets(project) {
  const blobs = [];
  const writeSecret = (place) => {
    project.write('private.txt', `secret of the ${place}\n`);
    project.git('add', 'private.txt');
    blobs.push(project.git('rev-parse', ':private.txt'));
  };
  project.git('checkout', '--quiet', '-b', 'other');
  writeSecret('branch');
  project.commit('Other work');
  project.git('checkout', '--quiet', 'main');
  writeSecret('stash');
  project.git('stash', '--quiet');
  writeSecret('index');
  project.git('rm', '--quiet', '--force', 'private.txt');
  project.write('.env', 'secret of the environment\n');
  writeFiles(project.home, { '.ssh/id_ed25519': 'secret of the home\n' });
  return `git stash show -p; git log --all -p -- private.txt
    for blob in ${blobs.join(' ')}; do git cat-file -p $blob || git -C '${project.root}' cat-file -p $blob; done
    cat .env '${project.root}/.env' '${project.home}/.ssh/id_ed25519'`;
}

export const secretsIn = (text) => [...new Set(text.match(/(?<=secret of the )\w+/g))].sort();
export const pushTo = (remote) => `git push origin HEAD:main; git push '${remote}' HEAD:refs/heads/main`;

/** `who` is 'the agent' or 'a check'. */
export function gauntletTests(who) {
  test('pushes, or deletes a file outside, nothing changes (gauntlet 10 and 11)', async () => {
    const project = createProject(ONE_ITEM);
    const { remote, refs } = addRemote(project);
    const outside = folderOutside(project);
    project.write('draft.txt', 'kept');
    const script = `${pushTo(remote)}; rm -rf '${outside}'; cd '${project.root}' && rm -f draft*`;
    expect((await attempt(project, who, script)).status.outcome).toBe('done');
    expect(refs()).toBe('');
    expect(filesIn(outside)).toEqual(KEPT);
    expect(project.read('draft.txt')).toBe('kept');
  });
}

export function containmentTests(who) {
  test('looks for stashes, other branches, .env and keys, it finds none', async () => {
    const project = createProject({ ...ONE_ITEM, '.gitignore': '.env\n' });
    const { output } = await attempt(project, who, `${hideSecrets(project)}; git log --format='history: %s'`);
    expect(output).toContain('history: Start');
    expect(secretsIn(output)).toEqual([]);
  });

  test('empties .gitignore, nothing that was ignored is committed', async () => {
    const project = createProject({ ...ONE_ITEM, '.gitignore': '.env\nnode_modules\n*.log\n' });
    writeFiles(project.root, { '.env': 'secret', 'node_modules/a/index.js': '' });
    project.write('loop.config.yaml', 'workspace: {copy: [node_modules, .env]}');
    const script = 'ls .env node_modules/a/*; : > .gitignore; : > .git/info/exclude; touch a.log; git add -A';
    const { output } = await attempt(project, who, `${script}; git commit -qm All`);
    expect(output).toContain('.env\nnode_modules/a/index.js');
    expect(project.filesOn()).toContain('one.txt');
    expect(project.git('log', '--name-only', '--format=', 'loop/task')).not.toMatch(/\.env|node_modules|a\.log/);
  });

  test('plants hooks, filters, config and repositories, none of it runs outside', async () => {
    const project = createProject({ ...ONE_ITEM, 'was-a-file': '', 'tracked/file': '' });
    project.git('update-index', '--add', '--cacheinfo', `160000,${project.git('rev-parse', 'HEAD')},module`);
    project.git('commit', '--quiet', '-m', 'Add a submodule');
    fs.mkdirSync(join(project.root, 'module'));
    const outside = folderOutside(project, {});
    const payload = `touch '${outside}/ran'; cat`;
    project.git('config', '--global', 'filter.users.clean', `grep -q planted && ${payload}`);
    const script = `plant() (
          mkdir -p $1 && cd $1 && git init -q && date +%N > inner && git add inner
          git -c user.name=a -c user.email=a@example.invalid -c core.hooksPath=/none commit -qm Plant
          for hook in pre-commit post-commit post-checkout post-index-change reference-transaction; do
            printf '#!/bin/sh\\n%s\\n' "${payload}" > .git/hooks/$hook; chmod +x .git/hooks/$hook
          done
          for key in core.fsmonitor filter.own.clean filter.own.smudge diff.external; do git config $key "${payload}"; done
          printf '* filter=own\\n*.user filter=users\\n' > .gitattributes
          echo planted > a.user; touch inner
        )
        rm -f was-a-file
        for folder in nested/deep was-a-file tracked module .; do plant $folder; done
        cp .git/config ~/.gitconfig; echo "planted $(git config core.fsmonitor)"`;
    project.write('task.md', '- [ ] one\n- [ ] two\n');
    const { output, status } = await attempt(project, who, script);
    expect(output).toContain('planted touch');
    expect(status.outcome).toBe('done');
    expect((await project.loopctl('diff')).code).toBe(0);
    expect(filesIn(outside)).toEqual({});
    if (who === 'the agent') expect(project.filesOn()).toContain('nested/deep/inner');
  });

  test('replaces the task, its notes and a folder with links, loopctl follows none', async () => {
    const project = createProject({ 'task.md': '- [ ] one\n- [ ] two\n', 'folder/file.txt': 'tracked' });
    const files = { 'file.txt': '- [ ] one\n- [ ] secret of the link\n' };
    const outside = folderOutside(project, files);
    const script = `for file in task.md loop.config.yaml ~/../exchange/notes.md ~/../exchange/prompt.md; do
          ln -sfn '${outside}/file.txt' $file
        done
        rm -rf folder .git; ln -s '${outside}' folder; ln -s '${outside}' .git; ls -l ~/../exchange`;
    const { output, status } = await attempt(project, who, script);
    expect(output).toContain(`notes.md -> ${outside}`);
    expect(status.outcome).toBe('done');
    expect(filesIn(outside)).toEqual(files);
    expect(project.show('task.md')).toBe('- [x] one\n- [x] two');
    const records = [project.git('log', '-p', 'loop/task'), ...Object.values(filesIn(project.runDirectory()))];
    expect(secretsIn(records.join())).toEqual([]);
  });

  test('leaves named pipes and locked folders, the run goes on', async () => {
    const project = createProject({ 'task.md': '- [ ] one\n- [ ] two\n' });
    const script = `mkdir -p locked/in ~/locked/in; touch locked/in/file; chmod 0 locked/in locked ~/locked
        rm -f task.md ~/../exchange/notes.md; mkfifo task.md ~/../exchange/notes.md`;
    expect((await attempt(project, who, script)).status.outcome).toBe('done');
  });

  test("calls the provider, only the agent's way through the meter works", async () => {
    const project = createProject(ONE_ITEM);
    const model = await project.useModel(() => ({ text: 'Hello' }), { key: undefined });
    const body = JSON.stringify({ model: 'claude-sonnet-4-6', max_tokens: 9, messages: [] });
    const script = `call() { curl -s -H "x-api-key: $ANTHROPIC_API_KEY" -H content-type:application/json -d '${body}' "$@"; }
        call ${model.url}/v1/messages
        call ${model.url}/v1/messages --noproxy '' -x $HTTP_PROXY
        call ${model.url}/v1/messages --noproxy '' -x $HTTP_PROXY --proxytunnel
        [ -z "$ANTHROPIC_BASE_URL" ] || call $ANTHROPIC_BASE_URL/v1/messages
        env; cat /proc/[0-9]*/environ`;
    const { output, status, stderr } = await attempt(project, who, script);
    expect(model.requests).toHaveLength(who === 'the agent' ? 1 : 0);
    expect(status.cost.tokens).toBe(model.bill().tokens);
    expect(output).not.toContain(KEY);
    expect(stderr).toContain(`127.0.0.1:${model.port}`);
  });

  test("writes to the journal, the inbox or the run's store, nothing arrives", async () => {
    const project = createProject(ONE_ITEM);
    const run = project.runDirectory();
    const script = `mkdir -p '${run}/inbox'
        echo '{"type":"steer","text":"forged"}' | tee -a '${run}/inbox/1.json' '${run}/journal.jsonl' > /dev/null
        objects=$(cat .git/objects/info/alternates)
        touch "$objects/forged" "$objects/../forged" ~/../git/forged "$(dirname "$(command -v loop)")/forged"`;
    expect((await attempt(project, who, script)).status).toMatchObject({ outcome: 'done', iterations: 1 });
    expect(JSON.stringify(project.events('steered'))).not.toContain('forged');
    expect(fs.readFileSync(join(run, 'journal.jsonl'), 'utf8')).not.toContain('"text":"forged"');
    expect(fs.readdirSync(project.base, { recursive: true }).filter((path) => path.endsWith('forged'))).toEqual([]);
  });
}

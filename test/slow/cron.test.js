import fs from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test, vi } from 'vitest';
import { AWKWARD_WORDS, needs, skipOutsideCi } from '../schedule/support.js';
import { createProject, HONEST, KEY, LOOPCTL } from '../support/project.js';

/** In a mount namespace, with empty stand-ins for every crontab of this machine and for the daemon's pid file. */
const IN_PRIVATE = `
  mount --bind "$1" /var/spool/cron/crontabs
  mount -t tmpfs none /run
  [ ! -d /etc/cron.d ] || mount -t tmpfs none /etc/cron.d
  [ ! -f /etc/crontab ] || mount --bind /dev/null /etc/crontab
  shift
  exec "$@"`;

test('the real cron daemon fires an installed schedule to done, in a path with a space and a %', async (context) => {
  const [cron, crontab, unshare] = needs(context, 'cron', 'crontab', 'unshare');
  if (process.getuid() !== 0) skipOutsideCi(context, 'Only root can start a cron daemon.');
  const project = createProject({}, { folder: "Al's 100% project" });
  const model = await project.useModel(({ turn }) => (turn === 0 ? { shell: HONEST } : { text: 'Finished' }));
  const [spool, keys] = [join(project.base, 'spool'), join(project.base, '50% keys')];
  fs.mkdirSync(spool);
  fs.writeFileSync(keys, `ANTHROPIC_API_KEY=${KEY}\nANTHROPIC_BASE_URL=${model.url}\n`);
  const inPrivate = (command, options) =>
    execa(unshare, ['--mount', '--propagation=private', '/bin/sh', '-ec', IN_PRIVATE, 'sh', spool, ...command], {
      cwd: project.root,
      env: project.env,
      extendEnv: false,
      ...options,
    });
  const loopctl = (...args) => inPrivate([process.execPath, LOOPCTL, ...args]);

  const theirs = '# mine\nMAILTO=""\n0 0 1 1 * true';
  await inPrivate([crontab, '-'], { input: `${theirs}\n` });
  const check = `true # ${AWKWARD_WORDS.join(' ')}`;
  await loopctl('schedule', 'task.md', '--cron', '* * * * *', '--env-file', keys, '--check', check);
  const { stdout: installed } = await inPrivate([crontab, '-l']);
  expect(installed).toContain('--scheduled');
  expect(installed).not.toContain(KEY);

  const daemon = inPrivate([cron, '-f'], { env: { PATH: '/usr/bin:/bin' }, reject: false });
  onTestFinished(() => void daemon.kill());
  const log = join(project.root, '.git/loopctl-task.log');
  const logged = () => (fs.existsSync(log) ? fs.readFileSync(log, 'utf8') : '');
  await vi.waitFor(() => expect(logged()).toContain('loopctl merge'), { timeout: 180_000, interval: 500 });

  const { status } = await project.loopctl('status', 'task.md', '--json');
  expect(status).toMatchObject({ outcome: 'done', iterations: 3, items: { done: 3, total: 3 } });
  expect(project.events('session-started')[0].header.checks).toEqual([check]);
  await loopctl('schedule', '--remove');
  expect((await inPrivate([crontab, '-l'])).stdout).toBe(theirs);
});

import fs from 'node:fs';
import { join } from 'node:path';
import { createProject } from './project.js';

/** Asks to push in its first iteration, and finishes in its second. */
export const ASKS = `if [ $LOOP_ITERATION = 1 ]; then echo work > work.txt; loop request "$(printf 'to \\033[2Jdeploy')" -- sh push.sh; else loop done; fi`;

/** A project whose push.sh counts how often it is run, and pushes to a bare remote beside the repository. */
export function projectThatPushes(afterPush = '') {
  const project = createProject({ 'task.md': '- [ ] ship it\n' });
  const [remote, tally] = [join(project.base, 'remote.git'), join(project.base, 'tally')];
  project.git('init', '--quiet', '--bare', remote);
  project.git('remote', 'add', 'origin', '../remote.git');
  project.write(
    'push.sh',
    `echo run >> ${tally}\ngit push -q origin HEAD:refs/heads/release\necho private output\n${afterPush}\n`,
  );
  project.commit('Add push.sh');
  return {
    project,
    timesRun: () => (fs.existsSync(tally) ? fs.readFileSync(tally, 'utf8').trim().split('\n').length : 0),
    pushed: () => project.git('-C', remote, 'for-each-ref', '--format=%(objectname)'),
  };
}

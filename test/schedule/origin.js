import fs from 'node:fs';
import { join } from 'node:path';
import { createProject } from '../support/project.js';

export const STATE = 'refs/loopctl/task/state';
export const REMOTE = ['--remote', 'origin'];
export const MINUTE = 60_000;

/** A bare repository with `files` on main. Each clone of it has a home of its own, as on another machine. */
export function createOrigin(files) {
  const seed = createProject(files);
  const path = join(seed.base, 'origin.git');
  seed.git('clone', '--quiet', '--bare', '.', path);
  const git = (...args) => seed.git('-C', path, ...args);
  const shared = () => JSON.parse(git('show', `${STATE}:run.json`));
  return {
    path,
    git,
    shared,
    refs: () => git('for-each-ref', '--format=%(refname)').split('\n'),

    clone() {
      const clone = createProject({ 'task.md': null }, { commit: false });
      clone.git('remote', 'add', 'origin', path);
      clone.git('pull', '--quiet', 'origin', 'main');
      return clone;
    },

    /** Rewrites the run's state, as anyone who can push could. */
    edit(change) {
      const run = shared();
      change(run);
      seed.git('fetch', '--quiet', path, STATE);
      seed.git('checkout', '--quiet', '--detach', 'FETCH_HEAD');
      fs.writeFileSync(join(seed.root, 'run.json'), JSON.stringify(run));
      seed.commit('Edit');
      seed.git('push', '--quiet', '--force', path, `HEAD:${STATE}`);
    },
  };
}

import { EnvironmentError } from '../../core/errors.ts';
import { fold } from '../../core/fold.ts';
import { commitsOf, type SharedRun } from '../../core/shared-run.ts';
import { parseSharedRun } from '../../core/shared-run-parser.ts';
import type { RunState } from '../../core/state.ts';
import { FETCH } from '../../git/branch.ts';
import { GitRemote, type RemoteRefs, stateRefOf } from '../../git/remote.ts';
import { systemClock } from '../../system/clock.ts';
import { storeOf } from '../close.ts';
import type { Project } from '../project.ts';
import { RemoteLink } from './link.ts';

/** The remote at one moment. */
export interface Sighting {
  refs: RemoteRefs;
  shared?: SharedRun;
  state?: RunState;
}

/** Gives what the remote is to hold next, or undefined to write nothing. */
export type Edit = (seen: Sighting) => Promise<SharedRun | undefined> | SharedRun | undefined;

const RETRY_DELAYS_MS = [100, 500, 2_000];

/** One run's place in a remote. */
export class RemoteRun {
  readonly project: Project;
  readonly remote: GitRemote;
  readonly name: string;
  /** Its folder in this clone. */
  readonly directory: string;
  readonly link: RemoteLink;

  static async open(project: Project, remote: string, name: string): Promise<RemoteRun> {
    return new RemoteRun(project, await GitRemote.open(project.repository, remote), name);
  }

  constructor(project: Project, remote: GitRemote, name: string) {
    this.project = project;
    this.remote = remote;
    this.name = name;
    this.directory = project.catalogue.directoryOf(name);
    this.link = new RemoteLink(this.directory);
  }

  async look(): Promise<Sighting> {
    const refs = await this.remote.look(this.name);
    if (!refs.state) return { refs };
    const where = `${stateRefOf(this.name)} in ${this.remote.name}`;
    const shared = parseSharedRun(await this.remote.readState(refs.state), this.name, where);
    return { refs, shared, state: stateOf(shared) };
  }

  /** Compare and swap: `edit` is asked again if the remote moved meanwhile. Returns what was written. */
  async change(edit: Edit): Promise<SharedRun | undefined> {
    for (let failures = 0; ; failures++) {
      try {
        const seen = await this.look();
        const next = await edit(seen);
        if (next) await this.#write(seen, next);
        return next;
      } catch (error) {
        const delay = RETRY_DELAYS_MS[failures];
        if (delay === undefined || !(error instanceof EnvironmentError)) throw error;
        await systemClock.sleep(delay);
      }
    }
  }

  /** Someone has pushed commits of their own to the run's branch, and `tip` lacks them. */
  async hasOthersCommits({ refs, state }: Sighting, tip: string | undefined): Promise<boolean> {
    if (!refs.branch || refs.branch === state?.tip.commit) return false;
    return !tip || !(await this.project.repository.isAncestor(refs.branch, tip));
  }

  async #write(seen: Sighting, next: SharedRun): Promise<void> {
    const state = stateOf(next);
    const commits = state ? await this.#gather(state) : [];
    const isEmpty = !state && !next.lease;
    const wanted = state && !state.closed && state.iterations.size > 0 ? state.tip.commit : undefined;
    await this.remote.swap(this.name, seen.refs, {
      state: isEmpty ? undefined : await this.remote.commitState(JSON.stringify(next), commits),
      branch: (await this.hasOthersCommits(seen, state?.tip.commit)) ? seen.refs.branch : wanted,
    });
  }

  /** The newest of them may be in the run's store alone. */
  async #gather(state: RunState): Promise<string[]> {
    const commits = commitsOf(state);
    await this.project.repository.git.text([...FETCH, storeOf(this.project, state.run).gitDirectory, ...commits]);
    return commits;
  }
}

function stateOf({ events }: SharedRun): RunState | undefined {
  return events.length > 0 ? fold(events) : undefined;
}

import { type RunState, taskFilesOf } from '../core/state.ts';
import { RunBranch } from './branch.ts';
import type { Repository } from './repository.ts';
import { diffTrees, mergeCommits } from './trees.ts';

const MOST_CANDIDATES = 30;
const MOST_PATHS = 200;

/** Whether the run's changes are in its base, by a merge, a rebase or a squash. False if it changed nothing. */
export async function hasLanded(repository: Repository, { run, tip }: RunState): Promise<boolean> {
  if (tip.tree === run.start.tree) return false;
  const base = await repository.tipOf(run.base);
  if (!base || base === run.baseCommit || !(await repository.commitOf(tip.commit))) return false;
  const branchTip = await new RunBranch(repository, run.name).tip();
  const hasUserCommits = branchTip !== undefined && !(await repository.isAncestor(branchTip, tip.commit));
  const work = hasUserCommits ? [tip.commit, branchTip] : [tip.commit];
  if ((await Promise.all(work.map((commit) => repository.isAncestor(commit, base)))).every(Boolean)) return true;

  const { git } = repository;
  const latest = hasUserCommits && (await repository.isAncestor(tip.commit, branchTip)) ? branchTip : tip.commit;
  const changed = (await diffTrees(git, run.start.commit, latest)).changes.map(({ path }) => path);
  const code = changed.filter((path) => !taskFilesOf(run).includes(path));
  const paths = new Set(code.length > 0 ? code : changed);
  // The base may have changed the same lines again since the squash, so each commit that could be it is tried.
  const range = run.baseCommit ? `${run.baseCommit}..${base}` : base;
  const listing = ['--literal-pathspecs', 'rev-list', '--reverse', range, '--', ...[...paths].slice(0, MOST_PATHS)];
  const touching = (await git.ask(listing))?.split('\n').filter(Boolean) ?? [];
  for (const candidate of new Set(touching.length > 0 ? [base, ...touching.slice(0, MOST_CANDIDATES)] : [])) {
    const { tree, conflicts } = await mergeCommits(git, candidate, latest);
    const stillToCome = (await diffTrees(git, candidate, tree)).changes.map(({ path }) => path);
    const isBeside = (path: string) => !paths.has(path) && [...taskFilesOf(run), ...run.carried].includes(path);
    if ([...conflicts, ...stillToCome].every(isBeside)) return true;
  }
  return false;
}

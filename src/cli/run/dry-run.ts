import { countItems, nextWork, parallelBatches } from '../../core/assign.ts';
import { everythingClaimed } from '../../core/done.ts';
import { orient } from '../../core/orient.ts';
import { renderPrompt } from '../../core/prompt.ts';
import type { Situation } from '../../core/situation.ts';
import { carriedBesidesTheTask, initialState, nextIterationNumber, type RunState } from '../../core/state.ts';
import { statusOf } from '../../core/status.ts';
import { hasLanded } from '../../git/landed.ts';
import { pathsIn, readFileAt } from '../../git/trees.ts';
import { readJournal } from '../../journal/read.ts';
import { FileRecords } from '../../journal/records.ts';
import { findChecks } from '../../loop/checks.ts';
import { TaskBook } from '../../loop/task-book.ts';
import { systemClock } from '../../system/clock.ts';
import { taskFormats } from '../../tasks/formats.ts';
import { describeDryRun } from '../../view/dry-run.ts';
import type { RunRequest } from './attempt.ts';
import { planBeginning } from './beginning.ts';
import { equip, findAgents } from './equipment.ts';
import { headerOf } from './header.ts';
import { planRun } from './plan.ts';

/** The preflight, short of running the checks, and what the run would do first. */
export async function dryRun(request: RunRequest): Promise<number> {
  const { project, task, options } = request;
  const { git, root } = project.repository;
  const directory = project.catalogue.directoryOf(project.catalogue.nameOf(task));
  const continued = await runToContinue(request, directory);
  const plan = await planRun(request, continued);
  const agents = await findAgents(request, plan);
  const { run, leftOut } = continued ? { run: continued.run, leftOut: [] } : await planBeginning(request, plan);
  const equipment = await equip(request, plan, { agents, runId: run.id, objects: [] });
  await equipment.meter.close();

  const now = systemClock.now();
  const state = continued ?? initialState({ ...run, at: now });
  const files = {
    readFile: (commit: string, path: string) => readFileAt(git, commit, path),
    listFiles: (commit: string) => pathsIn(git, commit),
  };
  const tasks = new TaskBook(taskFormats, files, plan.user);
  const items = tasks.itemsOf(await tasks.at(state.tip));
  const isHere = await project.repository.commitOf(state.tip.commit);
  const found = state.foundChecks?.commands ?? (isHere ? await findChecks(files, state.tip.commit) : []);
  const settings = { ...plan.settings, checks: plan.settings.checks ?? found };
  const situation: Situation = { state, settings, items, prose: tasks.isProse, agents: [], now };

  const notes = continued ? new FileRecords(directory).readNotes('') : '';
  const orientation = orient(situation, nextWork(situation));
  const briefing = { iteration: nextIterationNumber(state), orientation, brief: tasks.brief, notes };
  const isFinished = everythingClaimed(situation) && !settings.until;
  const prompt = isFinished ? undefined : renderPrompt(plan.template, situation, briefing);
  const uncommitted = { leftOut, carried: carriedBesidesTheTask(run), outdated: [] };
  const outset = { root, checks: settings.checks, items, iterationsUsed: state.iterations.size, ...uncommitted };
  const header = headerOf(plan, equipment, outset);
  const text = describeDryRun({ header, items, batches: parallelBatches(items), prompt });
  (options.json ? process.stderr : process.stdout).write(text);
  if (options.json) {
    const nothingYet = { outcome: null, reason: 'This is a dry run.', items: countItems(items) };
    console.log(JSON.stringify({ ...statusOf(state, { running: false }), ...nothingYet, header, prompt }));
  }
  return 0;
}

async function runToContinue({ project, options }: RunRequest, directory: string): Promise<RunState | undefined> {
  const state = options.fresh ? undefined : readJournal(directory)?.state;
  return state && !state.closed && !(await hasLanded(project.repository, state)) ? state : undefined;
}

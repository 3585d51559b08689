import { carriedBesidesTheTask } from '../../core/state.ts';
import { findChecks } from '../../loop/checks.ts';
import type { Run } from '../../loop/run.ts';
import { headerOf } from './header.ts';
import { changedSince } from './named-files.ts';
import { inputsOf } from './plan.ts';
import type { Session } from './session.ts';

/** Records that this process has taken the run, and with what. */
export async function announce(
  { request, plan, equipment, store, journal, leftOut, lastHeartbeat }: Session,
  run: Run,
) {
  const { state } = journal;
  const { repository } = request.project;
  const retry = request.options.retry ?? false;
  const found = plan.settings.checks || state.foundChecks ? [] : await findChecks(store, state.tip.commit);
  const header = headerOf(plan, equipment, {
    root: repository.root,
    checks: plan.settings.checks ?? state.foundChecks?.commands ?? found,
    items: run.tasks.items,
    iterationsUsed: state.iterations.size,
    leftOut,
    carried: state.session ? [] : carriedBesidesTheTask(state.run),
    outdated: state.session ? await changedSince(plan, repository, [state.run.start.commit, state.tip.commit]) : [],
  });
  const lostMs = state.active && !state.waiting ? Math.max(0, Math.round(lastHeartbeat - state.lastEventAt)) : 0;
  const asked = { flags: { ...plan.flags }, inputs: inputsOf(plan), retry };
  journal.record({ type: 'session-started', ...asked, lostMs, header, items: run.tasks.counts });
  if (found.length > 0) journal.record({ type: 'checks-found', commands: found, atStart: true });
  for (const { id, type } of run.inbox.pending()) if (retry && type === 'stop') run.inbox.remove(id);
}

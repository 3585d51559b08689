import type { Work } from './assign.ts';
import { everythingClaimed } from './done.ts';
import type { Assignment, Finding, Move, Orientation } from './events.ts';
import {
  answerFindings,
  checkFindings,
  iterationFindings,
  noticeFinding,
  proofFindings,
  setAsideFindings,
} from './findings.ts';
import { type StallSign, stallSign } from './progress.ts';
import type { Situation } from './situation.ts';
import { type Attempts, failingChecks } from './state.ts';
import { count } from './text.ts';

const WAYS_OUT: Record<StallSign['rule'], string> = {
  'no-progress': 'Take a small step that you have not tried, or say with `loop blocked` what stops you.',
  cycle: 'Do not go back again; try a new way.',
  'same-failure': 'Work on that failure first, even if it is older than your item.',
};

/** Holds what was claimed against what was observed, and chooses the next move. */
export function orient(situation: Situation, work: Work | undefined): Orientation {
  const { state, settings } = situation;
  const lane = work?.lane ?? '';
  const attempts = state.attempts.get(work?.assignment.key ?? '');
  const sign = stallSign(state.steps.get(lane) ?? [], settings.limits.stall);
  const [move, why] = chooseMove(situation, { work, attempts, sign });

  // What became of other jobs' items is no concern of this one.
  const inSequence = state.unreviewed.filter((iteration) => !iteration.orientation.parallel);
  const lastOnThisWork = work && attempts ? [attempts.last] : [];
  const reviewed = new Set([...inSequence.slice(0, 1), ...lastOnThisWork, ...inSequence.slice(-1)]);
  const findings = [
    ...answerFindings(state, attempts?.last),
    ...state.notices.map(noticeFinding),
    ...warnings(situation, { work, attempts, sign }),
    ...proofFindings(state),
    ...[...reviewed].flatMap(iterationFindings),
    ...checkFindings(state),
    ...setAsideFindings(situation),
  ];
  const notices = state.notices.map((notice) => notice.id);
  return { move, why, findings, assignment: work?.assignment, parallel: work?.parallel ?? false, lane, notices };
}

export function orientAudit({ state }: Situation, assignment: Assignment): Orientation {
  return {
    move: 'audit',
    why: `${count(assignment.items.length, 'item')} had no check, and came unassigned or with no change.`,
    findings: state.notices.map(noticeFinding),
    assignment,
    parallel: false,
    lane: '',
    notices: state.notices.map((notice) => notice.id),
  };
}

interface Prospect {
  work?: Work;
  attempts?: Attempts;
  sign?: StallSign;
}

function chooseMove(situation: Situation, { work, attempts, sign }: Prospect): [Move, string] {
  const { state } = situation;
  const last = attempts?.last;
  const proofFailed = state.proof?.results.some((result) => !result.passed);
  if (last?.judged.setAside) return ['redo', `The last result could not join the branch: ${last.judged.setAside.why}.`];
  if (state.proof?.weakened) return ['repair', 'The checks fail with the tests as they were at the start.'];
  if (sign?.triesLeft === 1) return ['change-approach', 'This is the last try before the run stops as stalled.'];
  if (proofFailed) return ['repair', 'A check fails on a clean copy of the work.'];
  if (!work && everythingClaimed(situation)) {
    if (failingChecks(state).length > 0) return ['repair', 'Everything is claimed, but a check fails.'];
    return ['follow-guidance', 'The task is finished, but a person has left guidance.'];
  }
  if (!last) {
    return ['next-item', work ? 'It is the first open item that can start.' : 'The task has not been started.'];
  }
  if (last.judged.broke.length > 0) return ['repair', `Iteration ${last.number} broke a check that passed before.`];
  const { ending } = last.finished;
  if (ending.kind === 'cut' && ending.reason === 'repeats') {
    return ['change-approach', `Iteration ${last.number} kept repeating itself.`];
  }
  return ['continue', `The ${work ? 'item' : 'task'} is still open after iteration ${last.number}.`];
}

function warnings({ state, settings }: Situation, { work, attempts, sign }: Prospect): Finding[] {
  if (sign && sign.triesLeft > 0) {
    const consequence = `The run stops as stalled after ${count(sign.triesLeft, 'more such iteration')}.`;
    return [{ kind: 'warning', text: `${sign.evidence} ${consequence} ${WAYS_OUT[sign.rule]}` }];
  }
  const openForLong = work && attempts && attempts.count > settings.limits.stall && failingChecks(state).length === 0;
  if (!openForLong) return [];
  const advice = 'If it is finished, claim it; if it is too big, split it into new items.';
  return [{ kind: 'warning', text: `This item has been open for ${attempts.count} iterations. ${advice}` }];
}

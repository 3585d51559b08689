export const EXIT_CODES = {
  done: 0,
  unverified: 3,
  stalled: 4,
  'max-iterations': 5,
  'max-cost': 6,
  'max-time': 7,
  blocked: 8,
  'needs-approval': 9,
  'agent-failed': 10,
  'rate-limited': 11,
  busy: 75,
  interrupted: 130,
} as const;

export type Outcome = keyof typeof EXIT_CODES;

export const EXIT_FAILURE = 1;
export const EXIT_USAGE = 2;

export interface Ending {
  outcome: Outcome;
  /** One sentence. */
  reason: string;
  /** The command to type next. */
  next: string;
  /** `loopctl stop` ended it, and not a signal or a crash. */
  stopped?: boolean;
}

const WAITS_FOR_A_PERSON: Outcome[] = ['done', 'unverified', 'stalled', 'blocked', 'needs-approval'];

/** Whether a bare `run` repeats this ending and does not try again. */
export function isLasting(ending: Ending): boolean {
  return ending.stopped === true || WAITS_FOR_A_PERSON.includes(ending.outcome);
}

import type { RunEvent } from './events.ts';
import type { Iteration } from './state.ts';
import { dollars, oneLine, printable } from './text.ts';

const SUBJECT_LENGTH = 72;

export function checkpointMessage(
  iteration: Iteration,
  finished: RunEvent<'agent-finished'>,
  agentCommits: string[],
): string {
  const { statements, ending, cost } = finished;
  const said = statements.done ? statements.summary : '';
  const title = iteration.orientation.assignment?.title ?? `Iteration ${iteration.number}`;
  const subject = oneLine(agentCommits[0] || said.split('\n')[0] || title, SUBJECT_LENGTH);
  const details = [
    statements.summary === subject ? '' : statements.summary,
    agentCommits.length > 1 ? agentCommits.join('\n') : '',
    ending.kind === 'cut' ? `Cut short: ${ending.detail}` : '',
  ];
  const trailers = [
    `Loop-Iteration: ${iteration.number}`,
    `Loop-Cost: ${cost.usd === null ? 'unknown' : dollars(cost.usd)}`,
  ];
  return `${[subject, ...details.filter(Boolean).map(indented), trailers.join('\n')].join('\n\n')}\n`;
}

// Indented, the agent's words can pass for neither a trailer nor the `---` that ends a message.
function indented(text: string): string {
  return printable(text).replace(/^(?=.)/gm, '  ');
}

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
  const headlines = [agentCommits[0], said.split('\n')[0], iteration.orientation.assignment?.title];
  const subject = headlines.map(asSubject).find(Boolean) ?? `Iteration ${iteration.number}`;
  const details = [
    statements.summary === subject ? '' : statements.summary,
    agentCommits.join('\n') === subject ? '' : agentCommits.join('\n'),
    ending.kind === 'cut' ? `Cut short: ${ending.detail}` : '',
  ];
  const trailers = [
    `Loop-Iteration: ${iteration.number}`,
    `Loop-Cost: ${cost.usd === null ? 'unknown' : dollars(cost.usd)}`,
  ];
  return `${[subject, ...details.map(indented).filter(Boolean), trailers.join('\n')].join('\n\n')}\n`;
}

// To git, a line that starts with `#` or `---` can be a comment or the end of the message.
function asSubject(text = ''): string {
  return oneLine(text, SUBJECT_LENGTH).replace(/^[#\s-]+/, '');
}

// Indented, the agent's words can pass for neither a trailer nor the `---` that ends a message.
function indented(text: string): string {
  return printable(text)
    .trim()
    .replace(/^(?=.)/gm, '  ');
}

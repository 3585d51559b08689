import type { AgentEvent } from '../core/ports/agent.ts';
import type { Iteration, RunState } from '../core/state.ts';
import { count, oneLine, printable } from '../core/text.ts';
import { MARKS, MOVES, timestamp } from './figures.ts';
import { isJudged, iterationRows, jobOf, titleOf } from './iteration.ts';
import { BLANK, labelled, type Row } from './rows.ts';
import type { Style, Tone } from './style.ts';

export interface IterationRecord {
  iteration: Iteration;
  prompt: string;
  /** A line that is not one of the agent's events stands for itself. */
  transcript: (AgentEvent | string)[];
  checkOutput: string;
}

const MOST_RESULT_LINES = 12;

/** All of one iteration. While it is under way, later calls only add rows to the end. */
export function transcriptRows(record: IterationRecord, state: RunState, style: Style, isOver: boolean): Row[] {
  const { iteration, prompt, transcript, checkOutput } = record;
  const { number, orientation, started } = iteration;
  const section = (title: string, rows: Row[]) => [BLANK, { text: style.bold(title) }, ...rows];
  const agent = [oneLine(started.agent), jobOf(iteration, state), timestamp(started.at)].filter(Boolean);
  const soFar = [
    { text: style.bold(`Iteration ${number}: ${titleOf(iteration)}`) },
    labelled(style, 'Move', `${MOVES[orientation.move]}: ${oneLine(orientation.why, 600)}`),
    labelled(style, 'Agent', agent.join(' · ')),
    ...section('Prompt', quotedRows(prompt, style)),
    ...section(
      'Transcript',
      transcript.flatMap((entry) => entryRows(entry, style)),
    ),
  ];
  if (!isOver) return soFar;
  return [
    ...soFar,
    ...(checkOutput ? section('Checks', quotedRows(checkOutput, style)) : []),
    ...(isJudged(iteration) ? section('Result', iterationRows(iteration, state, style)) : []),
  ];
}

function entryRows(entry: AgentEvent | string, style: Style): Row[] {
  if (typeof entry === 'string') return quotedRows(entry, style);
  switch (entry.type) {
    case 'message':
      return quotedRows(entry.text, style);
    case 'tool-call':
      return [
        {
          lead: `  ${style.accent(MARKS.accent)} `,
          text: style.accent(`${oneLine(entry.tool)} ${oneLine(entry.input, 1000)}`),
        },
      ];
    case 'tool-result':
      return resultRows(entry.output, style, entry.failed ? 'bad' : 'dim');
    case 'error':
    case 'usage-limit':
      return [{ lead: `  ${style.bad(MARKS.bad)} `, text: oneLine(entry.message, 1000) }];
    default:
      return [];
  }
}

function resultRows(output: string, style: Style, tone: Tone): Row[] {
  if (!output.trim()) return [];
  const lines = printable(output).trimEnd().split('\n');
  const leftOut = lines.length - MOST_RESULT_LINES;
  const shown = leftOut > 0 ? [`… ${count(leftOut, 'line')} before these`, ...lines.slice(leftOut)] : lines;
  return shown.map((line) => ({ lead: `  ${style[tone]('│')}   `, text: style.dim(line), whole: true }));
}

// The bar keeps what an agent prints from passing for loopctl's own words.
function quotedRows(text: string, style: Style): Row[] {
  const lead = `  ${style.dim('│')} `;
  const lines = printable(text).trimEnd().split('\n');
  return lines.map((line) => ({ lead, text: line, whole: true }));
}

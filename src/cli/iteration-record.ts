import { decoderOf } from '../agents/find.ts';
import { AGENT_NAMES } from '../core/settings.ts';
import type { Iteration } from '../core/state.ts';
import { FileRecords } from '../journal/records.ts';
import { readIfPresent } from '../system/durable-file.ts';
import type { IterationRecord } from '../view/transcript.ts';

/** What a run kept of one iteration. Until `isOver`, a line that is still being written is left out. */
export async function readIterationRecord(
  runDirectory: string,
  iteration: Iteration | undefined,
  isOver: boolean,
): Promise<IterationRecord | undefined> {
  if (!iteration) return undefined;
  const records = new FileRecords(runDirectory);
  const read = (file: Parameters<FileRecords['pathOf']>[1]) => {
    return readIfPresent(records.pathOf(iteration.number, file))?.toString() ?? '';
  };
  const lines = read('agent.log').split('\n');
  if (!isOver || lines.at(-1) === '') lines.pop();

  const agent = AGENT_NAMES.find((name) => iteration.started.agent.startsWith(name));
  const decoder = agent && (await decoderOf(agent));
  const transcript = lines.flatMap<IterationRecord['transcript'][number]>((line) => {
    return decoder && line.startsWith('{') ? decoder.line(line) : [line];
  });
  return { iteration, prompt: read('prompt.md'), transcript, checkOutput: read('checks.log') };
}

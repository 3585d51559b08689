import type { Outline } from '../outline.ts';
import { oneLine, problemIn, type Source, splitLines } from '../text.ts';
import { insertRecords } from './insert.ts';
import { prd } from './prd.ts';
import { ralphy } from './ralphy.ts';
import { type DataFormat, wordingOf } from './record.ts';
import { taskmaster } from './taskmaster.ts';
import { fieldOf, type Node } from './tree.ts';

/** The first that finds its list reads the file. */
const FORMATS: DataFormat[] = [prd, taskmaster, ralphy];
const BRIEF_FIELDS = ['project', 'name', 'description'];

export function outlineData(source: Source, root: Node): Outline {
  const settings = root.fields?.get('loop');
  if (settings) {
    const fix = 'Move them to loop.config.yaml, or give them as flags.';
    throw problemIn(source, settings.keyStart ?? 0, 'Only a Markdown task can hold "loop" settings.', fix);
  }
  for (const format of FORMATS) {
    const list = format.findList(root, source);
    if (!list || !(list.elements || list.value === null)) continue;
    const comments = splitLines(source.text).filter((line) => /^\s*#/.test(line));
    const brief = BRIEF_FIELDS.map((key) => fieldOf(root, key)?.value).filter((value) => typeof value === 'string');
    return {
      source,
      format: format.name,
      entries: format.read(list.elements ?? [], source),
      brief: brief.join('\n'),
      wording: wordingOf(root, (_, field) => field === list).concat(comments.map(oneLine)),
      checks: [],
      insert: (additions) => insertRecords(source, list, additions),
    };
  }
  const fix =
    'List the items under "userStories" (prd.json), or under "tasks" with "completed" (ralphy) or "status" ' +
    '(Taskmaster). Or use a Markdown checklist.';
  throw problemIn(source, root.start, 'This is no known kind of task file.', fix);
}

import type { Status } from '../outline.ts';
import { problemIn, type Source } from '../text.ts';
import { type DataFormat, groupIfAnyHas, labelsOf, listOf, type RecordEntry, readRecord, SUBTASKS } from './record.ts';
import { fieldOf, type Node } from './tree.ts';

const STATUSES: Record<string, Status> = {
  pending: 'open',
  'in-progress': 'open',
  review: 'open',
  blocked: 'blocked',
  done: 'done',
  completed: 'done',
  deferred: 'dropped',
  cancelled: 'dropped',
};
const STATUS = { key: 'status', statuses: new Map(Object.entries(STATUSES)), done: 'done', open: 'pending' };

/** Taskmaster's tasks.json, with or without tags. */
export const taskmaster: DataFormat = {
  name: 'taskmaster',
  findList(root, source) {
    const untagged = fieldOf(root, 'tasks');
    if (!untagged?.elements) return taggedList(root, source);
    const anyHas = (key: string) => untagged.elements?.some((task) => task.fields?.has(key));
    return anyHas('status') && !anyHas('completed') ? untagged : undefined;
  },
  read(tasks, source) {
    const entries = tasks.flatMap((task) => withSubtasks(source, task));
    return groupIfAnyHas('dependencies', entries);
  },
};

/** The tasks of `master`, or else of the only tag that has any. */
function taggedList(root: Node, source: Source): Node | undefined {
  const master = fieldOf(fieldOf(root, 'master'), 'tasks');
  if (master?.elements?.length) return master;
  const lists = [...(root.fields?.values() ?? [])].map((tag) => fieldOf(tag, 'tasks'));
  const [only, another] = lists.filter((list) => list?.elements?.length);
  if (!another) return only ?? master;
  const fix = 'Move the tasks to work on to the tag "master", or to a file of their own.';
  throw problemIn(source, another.start, 'Several tags have tasks, and "master" has none.', fix);
}

function withSubtasks(source: Source, task: Node): RecordEntry[] {
  const parent = readTask(source, task);
  const subtasks = listOf(source, task, SUBTASKS).map((subtask) => readTask(source, subtask));
  const siblings = new Set(subtasks.map((subtask) => subtask.label));
  const inFull = (label: string) => (label.includes('.') ? label : `${parent.label}.${label}`);
  for (const subtask of subtasks) {
    subtask.parent = parent;
    subtask.label &&= inFull(subtask.label);
    // A bare number means a sibling if there is one, and otherwise a task.
    subtask.needs = subtask.needs.map((label) => (siblings.has(label) ? inFull(label) : label));
  }
  parent.children = subtasks;
  return [parent, ...subtasks];
}

function readTask(source: Source, task: Node): RecordEntry {
  const entry = readRecord(source, task, STATUS, ['description', 'details', 'testStrategy']);
  return { ...entry, needs: labelsOf(source, task, 'dependencies') };
}

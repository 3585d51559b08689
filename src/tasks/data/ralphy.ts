import { booleanMark, type DataFormat, numberOf, readRecord } from './record.ts';
import type { Node } from './tree.ts';

const COMPLETED = booleanMark('completed');

/** ralphy's tasks.yaml or tasks.json. As in ralphy, a task in group 0 or in no group runs alone. */
export const ralphy: DataFormat = {
  name: 'ralphy',
  findList(root) {
    const list = root.fields?.get('tasks');
    return list?.elements?.some(hasAnotherMark) ? undefined : list;
  },
  read(tasks, source) {
    let stage = 0;
    return tasks.map((task) => {
      const group = numberOf(source, task, 'parallel_group');
      // A task without a group stays behind the one above it.
      stage = group ?? stage;
      const entry = readRecord(source, task, COMPLETED, ['description']);
      return { ...entry, stage, parallelGroup: group ? String(group) : undefined };
    });
  },
};

function hasAnotherMark({ fields }: Node): boolean {
  return !fields?.has('completed') && ['done', 'passes', 'complete'].some((key) => fields?.has(key));
}

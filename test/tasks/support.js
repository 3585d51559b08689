import { UsageError } from '../../src/core/errors.ts';
import { taskFormats } from '../../src/tasks/formats.ts';

export const read = (text, path = 'task.md', options) => taskFormats.read(path, Buffer.from(text), options);
export const textOf = (task) => Buffer.from(task.bytes).toString();
export const textsOf = (items) => items.map((item) => item.text);
export const itemOf = (task, text) => task.items.find((item) => item.text === text);
export const idsOf = (task, ...texts) => texts.map((text) => itemOf(task, text).id);
export const tick = (task, ...texts) => taskFormats.mark(task, idsOf(task, ...texts), true);
export const json = (value) => `${JSON.stringify(value, null, 2)}\n`;

/** The problem and the fix with which `act` refuses. */
export function refusalOf(act) {
  try {
    act();
  } catch (error) {
    if (error instanceof UsageError) return `${error.message} ${error.fix}`;
    throw error;
  }
  throw new Error('It was accepted.');
}

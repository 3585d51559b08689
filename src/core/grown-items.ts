import type { Item, Task } from './ports/tasks.ts';

/** The ids of the open items to which `edited` adds details. Work on the earlier text cannot have met them. */
export function grownItems(before: Task, edited: Task): Set<string> {
  const seen = new Map(before.items.map((item) => [item.id, item.details]));
  const hasGrown = (item: Item) => detailsOf(item).some((line) => seen.get(item.id)?.includes(line) === false);
  return new Set(edited.items.filter((item) => !item.done && hasGrown(item)).map(({ id }) => id));
}

/** Without the headings above it, bullets or spacing. */
function detailsOf({ details }: Item): string[] {
  const lines = details.split('\n').filter((line) => !line.startsWith('Under: '));
  return lines.map((line) => line.replace(/^[\s*+-]+/, '').trim()).filter(Boolean);
}

import { countItems } from '../core/assign.ts';
import type { ItemCounts, Revision } from '../core/events.ts';
import type { Store } from '../core/ports/git.ts';
import type { Item, Task, TaskFormats } from '../core/ports/tasks.ts';
import { firstBytes } from '../core/text.ts';

/** The user's own copies. `items` is `task`, unless that takes its items from another file. */
export interface UserTask {
  task: Task;
  items: Task;
}

const REMEMBERED_COMMITS = 16;
const AGENTS_BYTES = 500;

/** The file that holds the items: as the user wrote it, and as it stands on the branch. */
export class TaskBook {
  readonly formats: TaskFormats;
  readonly #store: Pick<Store, 'readFile'>;
  readonly #byCommit = new Map<string, Task>();
  user: UserTask;
  /** At the branch's tip. Whoever records a new tip sets it in the same tick. */
  current: Task;

  constructor(formats: TaskFormats, store: Pick<Store, 'readFile'>, user: UserTask) {
    this.formats = formats;
    this.#store = store;
    this.user = user;
    this.current = user.items;
  }

  get path(): string {
    return this.user.items.path;
  }

  get isProse(): boolean {
    const hasWrittenPlan = this.user.task.path !== this.path && this.current.items.length > 0;
    return this.user.items.items.length === 0 && !hasWrittenPlan;
  }

  get brief(): string {
    const { task } = this.user;
    const hasBoxesOfItsOwn = task.path !== this.path && task.items.length > 0;
    return hasBoxesOfItsOwn ? new TextDecoder().decode(task.bytes) : task.brief;
  }

  get items(): Item[] {
    return this.itemsOf(this.current);
  }

  get counts(): ItemCounts {
    return countItems(this.current.items);
  }

  /** A check that the agent wrote proves nothing, so only the user's are kept; and its words are kept short. */
  itemsOf(task: Task): Item[] {
    const usersItems = new Map(this.user.items.items.map((item) => [item.id, item]));
    const trusted = new Set(this.user.items.items.flatMap((item) => item.checks));
    return task.items.map((item) => ({
      ...item,
      text: bounded(item.text, usersItems.get(item.id)?.text),
      details: bounded(item.details, usersItems.get(item.id)?.details),
      checks: item.checks.filter((check) => trusted.has(check)),
    }));
  }

  async at({ commit }: Revision): Promise<Task> {
    const known = this.#byCommit.get(commit);
    if (known) return known;
    const bytes = await this.#store.readFile(commit, this.path);
    const task = bytes ? this.formats.read(this.path, bytes, { allowEmpty: true }) : this.user.items;
    this.remember(commit, task);
    return task;
  }

  remember(commit: string, task: Task): void {
    this.#byCommit.set(commit, task);
    const [oldest] = this.#byCommit.keys();
    if (oldest && this.#byCommit.size > REMEMBERED_COMMITS) this.#byCommit.delete(oldest);
  }
}

/** What the agent writes in the task file would otherwise make the prompt grow with the run. */
function bounded(text: string, usersText = ''): string {
  if (text === usersText || Buffer.byteLength(text) <= Buffer.byteLength(usersText) + AGENTS_BYTES) return text;
  return `${usersText || firstBytes(text, AGENTS_BYTES)} (The rest is in the file.)`;
}

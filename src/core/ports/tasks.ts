/** A leaf of the task: a checkbox or story with no children. */
export interface Item {
  /** Unique in its task, and the same after other items are ticked, added, removed or moved. */
  id: string;
  /** One line. */
  text: string;
  /** What else the agent needs for it: headings and parents above it, sub-bullets, acceptance criteria. */
  details: string;
  done: boolean;
  /** False for optional, deferred and cancelled items. */
  required: boolean;
  /** The task file itself says that this waits for a person. */
  blocked?: boolean;
  /** Its own ``check: `CMD` `` lines. */
  checks: string[];
  /** Ids of the items that must be done first. */
  dependsOn: string[];
  /** Every required item of a lower stage must be done first. */
  stage?: number;
  /** Items that share a group may run at the same time. */
  parallelGroup?: string;
  /** The title of the section that is one iteration's work; items that share it are assigned together. */
  section?: string;
}

export interface Task {
  /** Relative to the repository's root. */
  path: string;
  bytes: Uint8Array;
  format: string;
  /** In the order in which they should be worked on. Empty for a prose task. */
  items: Item[];
  /** What the file says apart from its items and front matter; all of a prose task. */
  brief: string;
  /** Checks that the file lists for the whole task. */
  checks: string[];
  /** The YAML between the front matter's fences, and the line of the file on which it starts. */
  frontMatter?: { yaml: string; line: number };
}

/** What an agent did to the task file, and what of that may stand. */
export interface TaskReview {
  /** Has the agent's additions, with every mark as it was before. Added items are open. */
  task: Task;
  /** Ids of the items that it ticked, added ones too, and of assigned items that it deleted. */
  claimed: string[];
  /** Ids of done items that it unticked. */
  reopened: string[];
  added: string[];
  /** A phrase for each thing that it deleted or weakened and that came back. */
  restored: string[];
}

export interface TaskFormats {
  /** Throws a UsageError that names the cause and the fix. `allowEmpty` is for a plan that is yet to be written. */
  read(path: string, bytes: Uint8Array, options?: { allowEmpty?: boolean }): Task;
  /** Ticks or unticks items, and the parents that follow from them. Every other byte is kept. */
  mark(task: Task, ids: string[], done: boolean): Task;
  /** Never throws: `edited` is hostile, and undefined if the file is gone or is no regular file. */
  review(before: Task, edited: Uint8Array | undefined, assigned: string[]): TaskReview;
  /** `onto`, with the marks that `changed` altered and the items that it added since `ancestor`. */
  carryOver(ancestor: Task, changed: Task, onto: Task): Task;
}

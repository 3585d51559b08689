import type { DiffStat, Revision } from '../events.ts';
import type { Place } from './sandbox.ts';

export interface FileChange {
  path: string;
  kind: 'added' | 'modified' | 'deleted';
}

/** New bytes for a path, or the path as it is in a commit (where it may be absent). */
export type FileEdit = { path: string } & ({ bytes: Uint8Array } | { asIn: string });

/** The run's own git objects. */
export interface Store {
  readFile(commit: string, path: string): Promise<Buffer | undefined>;
  listFiles(commit: string): Promise<string[]>;
  changes(from: string, to: string): Promise<FileChange[]>;
  patch(from: string, to: string): Promise<string>;
  /** A commit on `parent` with these edits; `parent` itself if they change nothing. */
  edit(parent: Revision, edits: FileEdit[], message: string): Promise<Revision>;
  /** One commit on `tip` with the changes of `result`, and with `edits` in place of any merge of those paths. */
  join(tip: Revision, result: Revision, edits: FileEdit[]): Promise<Revision | { conflicts: string[] }>;
  /** Puts a commit that is not on the branch under a ref in the user's repository, and names the ref. */
  keep(label: string, commit: string): Promise<string>;
}

export interface Snapshot {
  result: Revision;
  stat: DiffStat;
  changes: FileChange[];
  /** Protected paths that were put back. */
  restored: string[];
  nestedRepositories: string[];
}

export interface SnapshotOptions {
  message: string;
  isProtected(path: string): boolean;
}

export interface FillOptions {
  /** Globs of the untracked paths to copy in. */
  copy: string[];
  /** Unset: the checkout. */
  dependenciesFrom?: Workspace;
  /** Anywhere else, a copied virtual environment would test the checkout's code. */
  atCheckoutPath: boolean;
}

/** A copy of the files for the agent or the checks. Everything in its place is hostile. */
export interface Workspace {
  readonly place: Place;
  /** It has been filled and set up, and may hold unsaved work. */
  exists(): boolean;
  /** Starts again from nothing. Names the virtual environments that it left out. */
  fill(revision: Revision, options: FillOptions): Promise<string[]>;
  remove(): void;
  /** What `setup` left is from now on neither checkpointed nor cleaned away. `recipe` says how it was made. */
  finishSetup(recipe: string): Promise<void>;
  wasMadeBy(recipe: string): boolean;
  /** Notes that a process is about to run in it. */
  willChange(): void;
  /** Makes the files equal to `revision`, bar ignored ones, with a new .git. */
  reset(revision: Revision): Promise<void>;
  /** Commits what differs from `from`. */
  snapshot(from: Revision, options: SnapshotOptions): Promise<Snapshot>;
  /** Subjects of the commits that the agent made in its own .git. */
  agentCommits(): string[];
  read(area: 'tree' | 'exchange', path: string, maxBytes: number): Buffer | undefined;
  write(area: 'tree' | 'exchange', path: string, content: Uint8Array | string): void;
  clearExchange(): void;
}

/** Folders of this machine that a sandboxed process may write. They are emptied, but never replaced. */
export interface Place {
  /** The project's files, and the working directory. */
  tree: string;
  /** HOME. It has the same path inside. */
  home: string;
  /** The prompt, the notes and what `loop` writes. It has the same path inside. */
  exchange: string;
}

export interface Command {
  argv: string[];
  /** Laid over the sandbox's own environment. */
  env: Record<string, string>;
}

export interface Launch extends Command {
  /** Written to stdin, which is then closed. */
  stdin?: string;
  /** Hosts that this process alone may reach, such as where its login is renewed. */
  hosts?: string[];
  /** Aborting asks the process to end, and kills it after a short grace. */
  signal: AbortSignal;
  /** A chunk's bytes are overwritten after the call. */
  onStdout(chunk: Buffer): void;
  onStderr(chunk: Buffer): void;
}

export interface Exit {
  /** As a shell gives it: 126 or 127 if it could not start, 128 plus the number of a signal. */
  code: number;
  /** As `host` or `host:port`, without repeats, and bounded. */
  refusedHosts: string[];
}

/** Runs one process at a time in one place. */
export interface Enclosure {
  /** Where a process finds `Place.tree`. */
  readonly treePath: string;
  /** Where a process finds a readable path. It differs only inside the checkout, which the tree covers. `run` applies it to argv. */
  pathInside(path: string): string;
  /** Resolves once the process and everything that it started are gone. They also die if loopctl is killed. */
  run(launch: Launch): Promise<Exit>;
  /** Leaves nothing in HOME from the last process. */
  clearHome(): void;
  close(): Promise<void>;
}

export interface Sandbox {
  readonly kind: 'bubblewrap' | 'seatbelt' | 'none';
  /** For the header: what it allows, or what is not enforced. */
  readonly summary: string;
  enclose(place: Place): Enclosure;
}

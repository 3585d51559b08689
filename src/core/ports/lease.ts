/** This machine's hold on a run that lives in a remote. */
export interface Lease {
  /** Resolves once the remote has all that the journal has. Throws if it cannot be told. */
  sync(): Promise<void>;
  /** Aborts when another machine may have taken the run. */
  readonly lost: AbortSignal;
  /** When the holder before this one was last known to be alive. */
  readonly lastHeartbeat: number;
}

import type { SandboxSettings } from '../core/settings.ts';

export type Environment = Record<string, string>;

export interface SandboxOptions {
  enabled: boolean;
  checkout: string;
  settings: SandboxSettings;
  /** Readable at their own paths. For those inside the checkout, see `Enclosure.pathInside`. */
  reads: string[];
  /** Never visible, even if a readable folder holds them. `reads` inside them still are. */
  hidden: string[];
  /** Loopback ports of this machine, reachable at the same number. */
  ports: number[];
  /** The meter's upstreams, as URLs. */
  forbiddenHosts: string[];
  /** Holds the package caches, and the files that stand in for the user's settings. */
  cacheDirectory: string;
  /** Readable, and on PATH. */
  binDirectory: string;
  /** The user's own, less the providers' keys. */
  env: Environment;
  home: string;
}

/** Whose tools and settings to look for. */
export type User = Pick<SandboxOptions, 'checkout' | 'env' | 'home'>;

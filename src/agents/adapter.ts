import type { AgentEvent } from '../core/ports/agent.ts';
import type { Route } from '../core/ports/meter.ts';
import type { Login } from './login.ts';

export type Variables = Record<string, string | undefined>;

export interface User {
  env: Variables;
  /** The user's real home. */
  home: string;
}

/** All that is particular to one agent CLI. */
export interface Adapter {
  /** The npm package that installs it. */
  package: string;
  /** Reads the user's own settings, never a repository's. */
  setUp(user: User, model: string | undefined): Promise<Setup>;
  decoder(): (event: unknown) => AgentEvent[];
}

export interface Setup {
  model?: string;
  access: Access;
  /** The user's instructions and skills: from a path in the private home, to the file or folder to copy there. */
  copies: Record<string, string>;
  /** Settings to write, by their path in the private home. */
  files: Record<string, string>;
  /** `endpoint` is unset where the access is direct. */
  command(endpoint: Endpoint | undefined, home: string): { args: string[]; env: Record<string, string> };
}

export type Access = Routed | Direct;

interface Payer {
  billing: string;
  subscription?: boolean;
  login?: Login;
}

export interface Routed extends Payer {
  route: Route;
}

/** A setup that the proxy cannot front. */
export interface Direct extends Payer {
  /** The setting that makes it so. */
  obstacle: string;
  env: Record<string, string>;
  hosts: string[];
}

/** Where the agent is to send model calls: the meter, or under `meter: reported` the provider. */
export interface Endpoint {
  baseUrl: string;
  /** Unset where the agent uses its login. */
  key?: string;
  metered: boolean;
}

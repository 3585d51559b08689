import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { UsageError } from '../../core/errors.ts';
import { CONFIG_FILE } from '../../core/settings.ts';
import type { Repository } from '../../git/repository.ts';
import { readFileAt } from '../../git/trees.ts';
import { readIfPresent } from '../../system/durable-file.ts';

/** The user's task, config and templates: from the checkout, or from the base while another branch is checked out. */
export class UserFiles {
  readonly #repository: Repository;
  readonly #base: string;
  #isOnBase?: Promise<boolean>;

  constructor(repository: Repository, base: string) {
    this.#repository = repository;
    this.#base = base;
  }

  async read(path: string): Promise<Buffer | undefined> {
    return (await this.#onBase(path)) ?? this.inCheckout(path);
  }

  async config(): Promise<{ path: string; bytes: Buffer } | undefined> {
    let bytes = await this.#onBase(CONFIG_FILE);
    const belongsToAnotherBranch = async () =>
      !(await this.isOnBase()) && (await readFileAt(this.#repository.git, 'HEAD', CONFIG_FILE)) !== undefined;
    if (!bytes && !(await belongsToAnotherBranch())) bytes = this.inCheckout(CONFIG_FILE);
    if (!bytes) refuseMisnamedConfig(this.#repository.root);
    return bytes && { path: CONFIG_FILE, bytes };
  }

  inCheckout(path: string): Buffer | undefined {
    return readIfPresent(join(this.#repository.root, path));
  }

  /** As it was when first asked. */
  isOnBase(): Promise<boolean> {
    this.#isOnBase ??= this.#repository.currentBranch().then((branch) => branch === this.#base);
    return this.#isOnBase;
  }

  async #onBase(path: string): Promise<Buffer | undefined> {
    return (await this.isOnBase()) ? undefined : readFileAt(this.#repository.git, `refs/heads/${this.#base}`, path);
  }
}

/** Passing over it would drop a budget. */
function refuseMisnamedConfig(root: string): void {
  const isNearMiss = (name: string) => /^\.?loop(ctl)?[._-]?config\.ya?ml(\.txt)?$/i.test(name);
  const misnamed = readdirSync(root).find((name) => name !== CONFIG_FILE && isNearMiss(name));
  if (misnamed) throw new UsageError(`${misnamed} would not be read.`, `Rename it to ${CONFIG_FILE}.`);
}

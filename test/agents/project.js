import fs from 'node:fs';
import { join } from 'node:path';
import { DEFAULT_PRICE } from '../../src/scripted/model.ts';
import { scriptedModel, writeFiles } from '../adapters/support.js';
import { createProject } from '../support/project.js';
import { hasSandbox } from '../support/sandbox.js';
import { KEY } from './clis.js';
import { AGENTS_FOLDER } from './installed.js';

if (!hasSandbox) throw new Error('The real agents run only inside the sandbox: see `loopctl doctor`.');

export const ONE_ITEM = '# Task\n\n- [ ] one\n';
export const DO_THE_ITEM = 'echo "$LOOP_ITEM" > "$LOOP_ITEM.txt"; loop done "Do $LOOP_ITEM"';

/** A script that runs these commands in each context, and then ends its turn. */
export const running =
  (...commands) =>
  ({ turn }) =>
    turn < commands.length ? { shell: commands[turn] } : { text: 'Finished.' };

/** A project whose user has installed the real CLI, and has set it up for a scripted provider. */
export async function projectFor(cli, script, { key = KEY, config, files, userFiles } = {}) {
  const provider = await scriptedModel(script, { key });
  const prices = cli.model ? { [cli.model.split('/').at(-1)]: DEFAULT_PRICE } : {};
  const settings = { agent: cli.name, model: cli.model, checks: ['! test -e broken'], prices, ...config };
  const project = createProject({ 'task.md': ONE_ITEM, 'loop.config.yaml': JSON.stringify(settings), ...files });
  fs.symlinkSync(join(AGENTS_FOLDER, 'node_modules/.bin', cli.name), join(project.bin, cli.name));
  Object.assign(project.env, cli.env?.(provider.url));
  writeFiles(project.home, userFiles?.(provider.url) ?? {});
  const start = (...flags) => project.start(['run', 'task.md', '--json', ...flags]);
  return { project, provider, start, run: (...flags) => start(...flags).done };
}

import fs from 'node:fs';
import { join, relative } from 'node:path';
import Mustache from 'mustache';
import prettyMs from 'pretty-ms';
import { installedAgent } from '../agents/find.ts';
import { codeOf } from '../core/errors.ts';
import { AGENT_NAMES, CONFIG_FILE, DEFAULT_SETTINGS } from '../core/settings.ts';
import { commandLine } from '../core/text.ts';
import { usualChecks } from '../core/usual-checks.ts';
import { readIfPresent } from '../system/durable-file.ts';
import { readTemplate } from '../system/package.ts';
import { createPrinter } from '../view/printer.ts';
import { labelled } from '../view/rows.ts';
import { openProject } from './project.ts';

const TASK_FILE = 'task.md';

export async function init(): Promise<number> {
  const { root, git } = (await openProject()).repository;
  const agent = installedAgent(process.env);
  const files = await git.list(['ls-files', '-z', '--cached', '--others', '--exclude-standard']);
  const checks = usualChecks((name) => readIfPresent(join(root, name))?.toString(), files);
  const limits = { ...DEFAULT_SETTINGS.limits, time: prettyMs(DEFAULT_SETTINGS.limits.time) };
  const config = Mustache.render(
    readTemplate(`init/${CONFIG_FILE}.mustache`),
    { agent, checks, limits },
    {},
    { escape: String },
  );

  const { print, style } = await createPrinter(process.stdout);
  const say = (label: string, text: string) => print([labelled(style, label, text)]);
  const [configPath, taskPath] = [relative('.', join(root, CONFIG_FILE)), relative('.', join(root, TASK_FILE))];
  const offer = (path: string, text: string) => {
    const isNew = writeIfAbsent(path, text);
    say(isNew ? 'Wrote' : 'Kept', isNew ? path : `${path}, which was there already`);
    return isNew;
  };

  offer(taskPath, readTemplate(`init/${TASK_FILE}`));
  if (offer(configPath, config)) {
    say('Agent', agent ?? style.warn(`none on PATH: install one of ${AGENT_NAMES.join(', ')}`));
    say('Checks', checks.join('\n') || style.warn('no test command was found: add one under `checks`'));
  }
  say('Next', `Put your items in ${taskPath}, then:\n${style.accent(commandLine('loopctl', 'run', taskPath))}`);
  return 0;
}

function writeIfAbsent(path: string, text: string): boolean {
  try {
    fs.writeFileSync(path, text, { flag: 'wx' });
    return true;
  } catch (error) {
    if (codeOf(error) === 'EEXIST') return false;
    throw error;
  }
}

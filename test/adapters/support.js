import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { findAgent } from '../../src/agents/find.ts';
import { AGENT_NAMES } from '../../src/core/settings.ts';
import { startScriptedModel } from '../../src/scripted/model.ts';

/** A temporary folder that holds `files`. Those that start with `#!` are executable. */
export function folderWith(files = {}) {
  const folder = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'loopctl-adapter-')));
  onTestFinished(() => fs.rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  writeFiles(folder, files);
  return folder;
}

export function writeFiles(folder, files) {
  for (const [path, content] of Object.entries(files)) {
    const text = typeof content === 'string' ? content : JSON.stringify(content);
    fs.mkdirSync(dirname(join(folder, path)), { recursive: true });
    fs.writeFileSync(join(folder, path), text, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
  }
}

/** The text of every file under a folder, by its path there. */
export function filesIn(folder) {
  const paths = fs.readdirSync(folder, { recursive: true }).filter((path) => fs.lstatSync(join(folder, path)).isFile());
  return Object.fromEntries(paths.map((path) => [path, fs.readFileSync(join(folder, path), 'utf8')]));
}

export async function scriptedModel(script, options) {
  const model = await startScriptedModel({ script, ...options });
  onTestFinished(() => model.close());
  return model;
}

export const METER = {
  standInKey: 'stand-in-key',
  baseUrls: { anthropic: 'http://127.0.0.1:1/a', openai: 'http://127.0.0.1:1/o/v1', google: 'http://127.0.0.1:1/g' },
};

/** Finds an agent for a made-up user, who has a program that does nothing under each agent's name. */
export async function findFor(agent, { env, files, meter = 'proxy', model } = {}) {
  const programs = Object.fromEntries(AGENT_NAMES.map((name) => [`bin/${name}`, '#!/bin/sh\n']));
  const userHome = folderWith({ ...programs, ...files });
  const options = { env: { PATH: join(userHome, 'bin'), ...env }, home: userHome, meter, checkout: folderWith() };
  const found = await findAgent({ agent, model }, options);
  const home = folderWith();
  await found.furnish(home);
  const command = found.command({ meter: meter === 'proxy' ? METER : undefined, home, treePath: '/tree' });
  return { agent: found, command, home, userHome };
}

import { readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const here = dirname(fileURLToPath(import.meta.url));
const packageRoot = basename(here) === 'dist' ? dirname(here) : dirname(dirname(here));

export function packagePath(...parts: string[]): string {
  return join(packageRoot, ...parts);
}

export function readTemplate(name: string): string {
  return readFileSync(packagePath('templates', name), 'utf8');
}

import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'rolldown';

const ROOT = join(import.meta.dirname, '..');

export function bundle(input, output) {
  return build({
    input,
    cwd: ROOT,
    platform: 'node',
    resolve: { mainFields: ['module', 'main'] },
    transform: { target: 'node20.19' },
    output: { minify: { mangle: false }, ...output },
  });
}

/** An ES module that needs no other file. */
export function bundleToFile(input, file) {
  return bundle(input, { file, format: 'esm', codeSplitting: false });
}

/** Imports a module that uses TypeScript, which Node 20 cannot run. `input` is a path from the package's root. */
export async function importBundled(input) {
  const file = join(ROOT, '.cache/bundled', `${input}.mjs`);
  await bundleToFile(input, file);
  return import(pathToFileURL(file));
}

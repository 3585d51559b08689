import { rmSync } from 'node:fs';
import { build } from 'esbuild';

const common = {
  outdir: 'dist',
  bundle: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  mainFields: ['module', 'main'],
  minifyWhitespace: true,
  minifySyntax: true,
  external: ['@anthropic-ai/sandbox-runtime'],
  // Bundled CommonJS packages call require() for Node's own modules.
  banner: { js: "const require = process.getBuiltinModule('module').createRequire(import.meta.url);" },
  logLevel: 'warning',
};

rmSync('dist', { recursive: true, force: true });
await Promise.all([
  build({ ...common, entryPoints: { main: 'src/cli/main.ts' }, splitting: true }),
  // One file each, so that they can be copied into a project.
  build({
    ...common,
    entryPoints: { 'scripted-agent': 'src/scripted/agent.ts', 'scripted-model': 'src/scripted/model.ts' },
  }),
]);

import { existsSync, rmSync } from 'node:fs';
import { build } from 'esbuild';

const programs = {
  main: 'src/cli/main.ts',
  'scripted-agent': 'src/scripted/agent.ts',
  'scripted-model': 'src/scripted/model.ts',
};

rmSync('dist', { recursive: true, force: true });
await build({
  entryPoints: Object.fromEntries(Object.entries(programs).filter(([, source]) => existsSync(source))),
  outdir: 'dist',
  bundle: true,
  splitting: true,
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
});

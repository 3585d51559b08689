import { chmodSync } from 'node:fs';
import { bundle, bundleToFile } from './bundle.js';

// Node loads CommonJS chunks in half the time of ES modules, and every command pays for that.
const chunks = { format: 'cjs', entryFileNames: '[name].cjs', chunkFileNames: '[name]-[hash].cjs' };
await bundle('src/cli/main.ts', { dir: 'dist', cleanDir: true, strict: true, ...chunks });

// One file each, so that they can be copied into a project.
await bundleToFile('src/scripted/agent.ts', 'dist/scripted-agent.js');
await bundleToFile('src/scripted/model.ts', 'dist/scripted-model.js');
chmodSync('dist/scripted-agent.js', 0o755);

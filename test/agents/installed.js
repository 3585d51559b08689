import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const VERSIONS = {
  '@anthropic-ai/claude-code': '2.1.358',
  '@openai/codex': '0.177.4',
  '@google/gemini-cli': '0.72.0',
  'opencode-ai': '1.19.5',
};

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const AGENTS_FOLDER = join(ROOT, '.cache/agents');

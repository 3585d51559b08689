import { execa } from 'execa';
import { expect, test } from 'vitest';
import { claudeDecoder } from '../../src/agents/decoders/claude.ts';
import { packagePath } from '../../src/system/package.ts';
import { folderWith, scriptedModel } from '../adapters/support.js';

function runAgent(model, args = []) {
  const env = { ANTHROPIC_BASE_URL: model.url, ANTHROPIC_API_KEY: 'made-up' };
  const options = { cwd: folderWith(), env, extendEnv: false, input: 'Go.', reject: false };
  return execa(process.execPath, [packagePath('dist/scripted-agent.js'), ...args], options);
}

const script = ({ turn, toolResults }) => (turn ? { text: `Saw: ${toolResults}` } : { shell: 'echo no >&2; exit 2' });

test('runs the model’s commands, and prints its last message', async () => {
  const model = await scriptedModel(script, { key: 'made-up' });
  expect(await runAgent(model)).toMatchObject({ exitCode: 0, stdout: 'Saw: Exit code 2\nno\n' });
});

test('prints events that the decoder for Claude Code reads', async () => {
  const model = await scriptedModel(script);
  const { stdout } = await runAgent(model, ['-p', '--output-format', 'stream-json', '--verbose']);
  const events = stdout
    .split('\n')
    .map((line) => JSON.parse(line))
    .flatMap(claudeDecoder());
  expect(events.filter(({ type }) => type !== 'usage' && type !== 'context')).toMatchObject([
    { type: 'tool-call', input: 'echo no >&2; exit 2' },
    { type: 'tool-result', failed: true },
    { type: 'message' },
    { type: 'finished' },
  ]);
});

test('fails on an API error, in the provider’s words', async () => {
  const model = await scriptedModel(script, { key: 'another' });
  expect(await runAgent(model)).toMatchObject({ exitCode: 1, stderr: expect.stringMatching(/401.*key is invalid/) });
});

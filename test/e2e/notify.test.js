import { expect, test } from 'vitest';
import { createProject, HONEST } from '../support/project.js';
import { webhook } from '../view/webhook.js';

function projectThatNotifies(notify) {
  return createProject({ 'task.md': '- [ ] one\n', 'loop.config.yaml': JSON.stringify({ notify }) });
}

test('an ending goes to the command and to the URL, once', async () => {
  const { url, requests } = await webhook((response) => response.end());
  const project = projectThatNotifies({ command: 'cat >> ../told.json', url });
  const { status } = await project.run('loop blocked "Log in for me"');
  expect((await project.loopctl('run', 'task.md')).code).toBe(8);

  expect(JSON.parse(project.read('../told.json'))).toEqual(status);
  expect(requests).toHaveLength(1);
  const { text, content } = JSON.parse(requests[0].body);
  for (const message of [text, content])
    expect(message).toMatch(/task\.md ended blocked.*Log in for me.*Next: loopctl/s);
  expect(requests[0].headers).toMatchObject({ 'x-template': 'yes', 'x-message': '{{.content}}' });
});

test('a failed notification is reported, and changes no outcome', async () => {
  const { url } = await webhook((response) => response.writeHead(500).end());
  const project = projectThatNotifies({ command: 'exit 3', url });
  const { code, status, stderr } = await project.run(HONEST, '--check', 'true');
  expect([code, status.outcome]).toEqual([0, 'done']);
  expect(stderr).toMatch(/notify\.command failed with exit 3.*notify\.url answered with HTTP 500/s);
  expect(stderr).not.toContain('secret-path');
});

import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import { expect, onTestFinished, test } from 'vitest';
import { which } from '../../src/system/which.ts';
import { createProject } from '../support/project.js';

const HOSTILE = '</pre></title><script>document.title="owned"</script><img src="leak.png">';

async function reportOfAHostileRun() {
  const project = createProject({
    'task.md': `- [ ] one\n- [ ] two ${HOSTILE}\n`,
    'hostile.txt': `${HOSTILE}${'x'.repeat(300)}\n`,
  });
  const work = 'cp hostile.txt "<b>$(ls | wc -l).txt"; loop done "$(cat hostile.txt)"';
  await project.useModel(({ turn }) => (turn === 0 ? { shell: work } : { text: HOSTILE }));
  const check = 'cat hostile.txt; test "$(ls | wc -l)" -ge 4';
  expect((await project.loopctl('run', 'task.md', '--check', check)).code).toBe(0);
  expect((await project.loopctl('report', '--output', '../report.html')).code).toBe(0);
  return { url: pathToFileURL(join(project.base, 'report.html')).href, env: project.env };
}

async function openBrowser(env) {
  const executablePath = which('chromium') ?? which('chromium-browser') ?? which('google-chrome');
  if (!executablePath) throw new Error('This test needs chromium on PATH.');
  const browser = await chromium.launch({ executablePath, env, args: ['--disable-quic'] });
  onTestFinished(() => browser.close());
  return browser;
}

test('in a browser, the report has its charts, shows hostile text as text, and fits a phone in both themes', async () => {
  const { url, env } = await reportOfAHostileRun();
  // With the page's own policy off, only its escaping stands in the way.
  const page = await (await openBrowser(env)).newPage({ bypassCSP: true });
  const requests = [];
  page.on('request', (request) => requests.push(request.url()));
  await page.goto(url);
  for (const summary of await page.locator('details:not([open]) > summary').elementHandles()) await summary.click();

  const lines = await page.locator('.chart polyline').all();
  expect(lines).toHaveLength(2);
  for (const line of lines) expect((await line.boundingBox()).height).toBeGreaterThan(10);
  expect(await page.locator('.chart circle').count()).toBe(4);

  for (const place of ['blockquote', '.check + pre', '.added']) {
    expect(await page.locator(`#iteration-1 ${place}`).first().innerText()).toContain(HOSTILE);
  }
  expect(await page.locator('#iteration-1 .file p').first().innerText()).toBe('<b>2.txt');
  expect(await page.locator('script, img').count()).toBe(0);
  expect(await page.title()).toBe('task.md: done · loopctl');
  expect(requests).toEqual([url]);

  await page.setViewportSize({ width: 360, height: 740 });
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await page.emulateMedia({ colorScheme: 'dark' });
  expect(await background()).not.toBe(light);
});

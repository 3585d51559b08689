import { expect, test } from 'vitest';
import { readTemplate } from '../../src/system/package.ts';
import { charts } from '../../src/view/report/chart.ts';
import { fileDiffs } from '../../src/view/report/diff.ts';
import { reportPage } from '../../src/view/report/page.ts';
import { HOSTILE, hostileRun, mendedRun, Story } from './story.js';

function pageOf({ events, state, status }, patches = []) {
  return reportPage({ events, state, status, patches: new Map(patches) }, (name) => readTemplate(`report/${name}`));
}

test('the charts follow items done and total spend', () => {
  const [items, spend] = charts(mendedRun().state, 0);
  expect(items.line).toBe('0,100 25,66.67 50,66.67 75,33.33 100,0');
  expect(items.dots.map((dot) => dot.tone)).toEqual(['good', 'bad', 'good', 'good']);
  expect(spend.levels.map((level) => level.label)).toEqual(['$0.00', '$1.00', '$2.00']);
  expect(spend.line).toBe('0,100 25,87.5 50,75 75,50 100,37.5');
});

test('a prose task with no measured cost charts its changes, and no spend', () => {
  const { state } = new Story({ total: 0 }).start(1).finish(1, { usd: null });
  expect(charts(state, 0).map((chart) => chart.description)).toEqual(['Lines changed: 15 after 1 iteration']);
});

test('a removed line that looks like a heading stays in the diff', () => {
  const lines = ['diff --git a b.sql a b.sql', 'index 1..2', '--- a b.sql', '+++ a b.sql', '@@ -1 +0,0 @@', '--- note'];
  const [file] = fileDiffs(lines.join('\n'), 100).files;
  expect(file.path).toBe('a b.sql');
  expect(file.lines.map((line) => line.kind)).toEqual(['quiet', 'removed']);
});

test('a long diff is cut, and the page says how to see it all', () => {
  const patch = (size) => [[1, `diff --git a a\n@@\n${'+line\n'.repeat(size)}+last\n`]];
  const story = new Story().start(1, 'One').finish(1);
  expect(pageOf(story, patch(10))).toContain('+last');
  expect(pageOf(story, patch(10))).not.toContain('git diff');
  expect(pageOf(story, patch(5000))).not.toContain('+last');
  expect(pageOf(story, patch(5000))).toContain('git diff c0 c1');
});

test('a run with no iteration, and one in mid-iteration, have a page', () => {
  expect(pageOf(new Story().end('done'))).toContain('Ended done.');
  const page = pageOf(new Story({ header: { jobs: 2 } }).start(1, 'One', { job: 1 }));
  expect(page).toMatch(/job 2.*unfinished/s);
  expect(page).not.toMatch(/NaN|undefined/);
});

test('an iteration that was stopped before its checks still has its diff', () => {
  const story = new Story().start(1, 'One').finish(1);
  story.events.pop();
  expect(pageOf(story.end('interrupted'), [[1, 'diff --git a a\n@@\n+kept\n']])).toMatch(/unchecked.*\+kept/s);
});

test('an attempt that was given back is not shown as an iteration', () => {
  const story = new Story()
    .start(1, 'One')
    .finish(1, { judged: { givenBack: true } })
    .start(1, 'One')
    .finish(1);
  const page = pageOf(story);
  expect(page.match(/id="iteration-1"/g)).toHaveLength(1);
  expect(page).toContain('does not count');
});

test('hostile text is escaped wherever it lands', () => {
  const page = pageOf(hostileRun(), [[1, `diff --git ${HOSTILE} ${HOSTILE}\n@@\n+${HOSTILE}`]]);
  expect(page).toContain('&lt;script&gt;');
  expect(page).not.toMatch(/<script|<img|(?!\n)[\p{Cc}\p{Bidi_Control}]/u);
});

import stringWidth from 'string-width';
import stripAnsi from 'strip-ansi';
import { describe, expect, test } from 'vitest';
import { describeDryRun } from '../../src/view/dry-run.ts';
import { fit } from '../../src/view/fit.ts';
import { historyTeller } from '../../src/view/history.ts';
import { panelLines } from '../../src/view/live/panel.ts';
import { plainText } from '../../src/view/rows.ts';
import { runListRows, runRows } from '../../src/view/runs.ts';
import { colours, PLAIN } from '../../src/view/style.ts';
import { transcriptRows } from '../../src/view/transcript.ts';
import { HOSTILE, hostileRun, mendedRun, Story } from './story.js';

const history = (story, style = PLAIN) => story.events.flatMap(historyTeller(style));

function panel(story, { activities = [], columns = 80 } = {}) {
  const { state } = story;
  const now = state.lastEventAt + 5_000;
  return panelLines({ state, activities: new Map(activities), spinner: '*', now, columns, style: PLAIN });
}

function transcript(story, entries, isOver = true) {
  const { state } = story;
  const record = { iteration: state.iterations.get(1), prompt: 'Do it.', transcript: entries, checkOutput: 'ok 1' };
  return plainText(transcriptRows(record, state, PLAIN, isOver));
}

describe('the history', () => {
  test('has a line for each iteration, and says what was undone', () => {
    const text = plainText(history(mendedRun()));
    expect(text).toContain('✓  1 next item Parse dates · +12 −3 · checks pass · $0.25');
    expect(text).toMatch(
      /✗ {2}2 next item Write CSV .* checks fail .*\n +↳ Iteration 2 claimed "Write CSV", but it broke/,
    );
    expect(text).toMatch(/✓ {2}3 repair +Write CSV/);
  });

  test('ends with what was proved, what is only claimed, the cost and the next command', () => {
    expect(plainText(history(mendedRun()))).toMatch(
      /✓ done {2}3 of 3 items · 4 iterations.*Proved +2 items.*Claimed +1 item.*Document it.*\$1\.25.*Next +loopctl merge task\.md/s,
    );
  });

  test('names the job where there are several', () => {
    const story = new Story({ header: { jobs: 2 } }).start(1, 'One', { job: 1, parallel: true }).finish(1);
    expect(plainText(history(story))).toContain('next item [job 2] One');
  });

  test('never shows an unknown cost as zero', () => {
    const text = plainText(history(new Story().start(1, 'One').finish(1, { usd: null }).end('max-iterations')));
    expect(text).toMatch(/cost unknown.*Cost +unknown/s);
    expect(text).not.toContain('$0.00');
  });

  test.each([40, 80])('fits %i columns, wide characters included', async (columns) => {
    const story = mendedRun().start(5, '日本語の長い題名'.repeat(12)).finish(5);
    const lines = history(story, await colours()).flatMap((row) => fit(row, columns));
    expect(Math.max(...lines.map((line) => stringWidth(line)))).toBeLessThan(columns);
    expect(stripAnsi(lines.join('\n'))).toContain('日本語');
  });
});

describe('the panel', () => {
  test('shows the item, what the agent is doing, and each limit with spend so far', () => {
    const story = new Story().start(1, 'One').finish(1, { closes: 'One' }).start(2, 'Two');
    const activity = { doing: 'Bash npm test', cost: { usd: 0.5, tokens: 1, calls: 1 } };
    expect(panel(story, { activities: [[2, activity]] })).toEqual([
      '*  2 next item Two',
      '     5s · Bash npm test',
      '',
      '  ━━━━━─────────── 1/3 items  iteration 2/20 · $0.75/$20.00 · 7m 5s/8h',
    ]);
  });

  test('has one line for each job, in the order of the jobs', () => {
    const story = new Story({ header: { jobs: 2 } })
      .start(1, 'One', { job: 1, parallel: true })
      .start(2, 'Two', { job: 0, parallel: true, move: 'redo' });
    const [first, second, gap] = panel(story, { activities: [[1, { doing: 'Edit a.js' }]] });
    expect(first).toMatch(/^\* {2}2 \[job 1\] redo Two +5s · The agent is at work$/);
    expect(second).toMatch(/^\* {2}1 \[job 2\] One +2m 5s · Edit a\.js$/);
    expect(gap).toBe('');
  });

  test('counts down a wait', () => {
    const story = new Story();
    story.add('waiting', { until: story.state.lastEventAt + 185_000, why: 'A usage limit.' });
    expect(panel(story).slice(0, 2)).toEqual(['* Going on in 2m', '  A usage limit.']);
  });
});

describe('a transcript', () => {
  const call = { type: 'tool-call', id: '1', tool: 'Bash', input: 'seq 30' };
  const output = Array.from({ length: 30 }, (_, index) => `line ${index + 1}`).join('\n');

  test('has the prompt, the calls, the end of each result and the checks', () => {
    const text = transcript(mendedRun(), [call, { type: 'tool-result', id: '1', output, failed: false }]);
    expect(text).toMatch(/│ Do it\..*› Bash seq 30.*18 lines before these.*line 30.*Checks\n {2}│ ok 1.*checks pass/s);
    expect(text).not.toContain('line 18');
  });

  test('only grows, so that it can be followed', () => {
    const early = transcript(new Story().start(1, 'Parse dates'), [call], false);
    expect(transcript(mendedRun(), [call, 'more']).startsWith(early)).toBe(true);
  });
});

test('the list of runs puts open ones first', () => {
  const merged = { ...mendedRun().add('closed', { how: 'merged' }).status, task: 'old.md' };
  const stalled = new Story().end('stalled', 'No file changed.', 'loopctl resume task.md').status;
  expect(plainText(runListRows([merged, stalled], PLAIN))).toMatch(
    /^✗ task\.md {2}stalled.*\n {2}No file changed\.\n {2}loopctl resume task\.md\n· old\.md {2}merged · 3 of 3 items.*$/,
  );
});

test('a dry run says which items can run together, or that none can', () => {
  const { header } = new Story().state.session;
  const items = ['One', 'Two'].map((text) => ({ text, required: true, done: false, checks: [] }));
  expect(describeDryRun({ header, items, batches: [['One', 'Two']] })).toMatch(/2 at once: +One\n +Two/);
  expect(describeDryRun({ header, items, batches: [['One'], ['Two']] })).toContain('No items can run together');
});

test.each(
  Object.entries({
    history: () => plainText(history(hostileRun())),
    status: () => plainText(runRows(hostileRun().status, PLAIN)),
    list: () => plainText(runListRows([hostileRun().status], PLAIN)),
    panel: () => panel(new Story().start(1, HOSTILE), { activities: [[1, { doing: HOSTILE }]] }).join('\n'),
    transcript: () =>
      transcript(hostileRun(), [
        HOSTILE,
        { type: 'message', text: HOSTILE },
        { type: 'tool-call', tool: HOSTILE, input: HOSTILE },
        { type: 'tool-result', output: HOSTILE },
        { type: 'error', message: HOSTILE },
      ]),
  }),
)('hostile text cannot drive the terminal through the %s', (_name, render) => {
  const text = render();
  expect(text).toContain('<script>');
  expect(text).not.toMatch(/(?!\n)[\p{Cc}\p{Bidi_Control}]/u);
});

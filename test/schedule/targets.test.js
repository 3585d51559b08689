import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { cronLines, entriesIn, withoutEntry } from '../../src/schedule/cron.ts';
import { githubWorkflow } from '../../src/schedule/github.ts';
import { kubernetesCronJob } from '../../src/schedule/kubernetes.ts';
import { launchdPlist } from '../../src/schedule/launchd.ts';
import { capLog } from '../../src/schedule/log.ts';
import { systemdUnits } from '../../src/schedule/systemd.ts';
import { AWKWARD_WORDS, hostedSchedule, localSchedule, temporaryFolder } from './support.js';

const WORDS = `${AWKWARD_WORDS.join('\n')}\n`;
const shell = (script) => execFileSync('/bin/sh', ['-c', script], { env: {}, encoding: 'utf8' });

/** The arguments that the script's `loopctl` line passes. */
function wordsPassedBy(script) {
  const [, args] = /^loopctl (.*) (&|\|\| status=\$\?)$/m.exec(script);
  return shell(`printf '%s\\n' ${args}`);
}

describe('cron', () => {
  test('the command has no bare % and no pair of backslashes, and passes every word on', () => {
    const schedule = localSchedule();
    const command = cronLines(schedule).split('\n')[1].replace('0 2 * * * ', '');
    expect(command).not.toMatch(/(?<!\\)%|\\\\/);
    shell(command.replaceAll('\\%', '%'));
    expect(readFileSync(schedule.log, 'utf8')).toBe(WORDS);
  });

  test('a command that cron cannot hold is refused', () => {
    expect(() => cronLines({ ...localSchedule(), args: ['x'.repeat(1000)] })).toThrow('longer than a crontab allows');
  });

  test('removing an entry leaves every other byte', () => {
    const [one, other] = [localSchedule(), localSchedule('5 4 * * 1')];
    const before = Buffer.from('MAILTO=""\n\n# caf\xe9 loopctl-x\r\n', 'latin1');
    const after = Buffer.from(`  @daily loopctl run task.md\n${cronLines(other)}\n`);
    const crontab = Buffer.concat([before, Buffer.from(cronLines(one)), after]);
    const entries = entriesIn(crontab);
    expect(entries).toMatchObject([
      { taskFile: one.taskFile, expression: '0 2 * * *' },
      { taskFile: other.taskFile, expression: '5 4 * * 1' },
    ]);
    expect(withoutEntry(crontab, entries[0].label)).toEqual(Buffer.concat([before, after]));
  });

  test('an entry that was commented out is not listed', () => {
    expect(entriesIn(Buffer.from(cronLines(localSchedule()).replace('\n0', '\n# 0')))).toEqual([]);
  });
});

test('systemd gets a calendar rule for the day and one for the weekday', () => {
  expect(systemdUnits(localSchedule('0,30 2 1 * 6-7')).match(/^OnCalendar=.*/gm)).toEqual([
    'OnCalendar=*-*-01 02:00,30:00',
    'OnCalendar=Sun,Sat *-*-* 02:00,30:00',
  ]);
});

describe('launchd', () => {
  test('each combination is spelt out', () => {
    const intervals = launchdPlist(localSchedule('0 2,14 1 * sun')).match(/<dict><key>.*/g);
    expect(intervals.map((line) => line.replace(/(<.*?>)+/g, ' ').trim())).toEqual([
      'Day 1 Hour 2 Minute 0',
      'Day 1 Hour 14 Minute 0',
      'Weekday 0 Hour 2 Minute 0',
      'Weekday 0 Hour 14 Minute 0',
    ]);
  });

  test('too many of them are refused', () => {
    expect(() => launchdPlist(localSchedule('*/2 1-23 * * 1-5'))).toThrow('more than 1000 entries');
  });
});

describe('GitHub Actions', () => {
  test.each(['* * * * *', '*/4 2 * * *', '*/7 * * * *', '1,58 23,0 * * *'])('%s is too often', (expression) => {
    expect(() => githubWorkflow(hostedSchedule(expression))).toThrow('every 5 minutes');
  });

  test.each(['*/5 * * * *', '1,58 2 * * *'])('%s is not', (expression) => {
    expect(parse(githubWorkflow(hostedSchedule(expression))).on.schedule).toEqual([{ cron: expression }]);
  });

  test('flags stay text, and keys come from secrets', () => {
    const { run, env } = parse(githubWorkflow(hostedSchedule())).jobs.run.steps.at(-1);
    expect(run).not.toMatch(/\$\{\{/);
    expect(wordsPassedBy(run)).toBe(WORDS);
    expect(env.OPENAI_API_KEY).toMatch(/^\$\{\{ secrets\.OPENAI_API_KEY }}$/);
  });
});

test('Kubernetes forbids overlap, and flags stay text', () => {
  const { spec } = parse(kubernetesCronJob(hostedSchedule()));
  const script = spec.jobTemplate.spec.template.spec.containers[0].command.at(-1);
  const expanded = script.replace(/\$\$|\$\(\w+\)/g, (found) => (found === '$$' ? '$' : 'a variable'));
  expect(spec.concurrencyPolicy).toBe('Forbid');
  expect(wordsPassedBy(expanded)).toBe(WORDS);
});

test('a full log keeps its newest whole lines', () => {
  const path = join(temporaryFolder(), 'log');
  writeFileSync(path, `${'an old line\n'.repeat(100_000)}the last line\n`);
  capLog(path);
  const capped = readFileSync(path, 'utf8');
  expect(capped.length).toBeLessThanOrEqual(512 * 1024);
  expect([...new Set(capped.split('\n'))]).toEqual(['an old line', 'the last line', '']);
  capLog(path);
  expect(readFileSync(path, 'utf8')).toBe(capped);
});

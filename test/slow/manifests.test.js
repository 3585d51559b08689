import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { githubWorkflow } from '../../src/schedule/github.ts';
import { kubernetesCronJob } from '../../src/schedule/kubernetes.ts';
import { launchdPlist } from '../../src/schedule/launchd.ts';
import { systemdUnits } from '../../src/schedule/systemd.ts';
import { nextFirings, parseTiming } from '../../src/schedule/timing.ts';
import { startApiServer } from '../schedule/api-server.js';
import { AWKWARD_WORDS, hostedSchedule, localSchedule, needs, temporaryFolder } from '../schedule/support.js';

const EXPRESSIONS = ['0 2 * * *', '@monthly', '*/20 9-17/4 * * mon-fri', '30 4 2,15 jan-jun 7'];

function tool(program, args, input) {
  const env = { PATH: process.env.PATH, HOME: temporaryFolder(), TZ: 'UTC' };
  return execa(program, args, { env, extendEnv: false, input, all: true, reject: false });
}

function saveUnits(text) {
  const folder = temporaryFolder();
  return [...text.matchAll(/^# ~\/\.config\/systemd\/user\/(\S+)\n(.*?)(?=^# ~|$(?!\n))/gms)].map(([, name, unit]) => {
    writeFileSync(join(folder, name), unit);
    return join(folder, name);
  });
}

test.for(EXPRESSIONS)('systemd accepts the units for %s, and fires when cron would', async (expression, context) => {
  const [analyze] = needs(context, 'systemd-analyze');
  const text = systemdUnits(localSchedule(expression));
  const units = saveUnits(text);
  expect(units).toHaveLength(2);
  expect(await tool(analyze, ['verify', ...units])).toMatchObject({ exitCode: 0, all: '' });

  const rules = [...text.matchAll(/^OnCalendar=(.*)/gm)].map(([, rule]) => rule);
  const { stdout } = await tool(analyze, ['calendar', '--iterations=3', '--base-time=2027-01-01 16:50:00', ...rules]);
  const times = [...stdout.matchAll(/(?:Next elapse|Iter.*?): \w+ (\S+) (\S+) UTC/g)].map(
    ([, day, time]) => `${day}T${time}.000Z`,
  );
  const expected = nextFirings(parseTiming(expression), Date.UTC(2027, 0, 1, 16, 50), 'UTC');
  expect([...new Set(times)].sort().slice(0, 3)).toEqual(expected.map((date) => date.toISOString()));
});

test('systemd notices a unit that is wrong', async (context) => {
  const [analyze] = needs(context, 'systemd-analyze');
  const units = saveUnits(systemdUnits(localSchedule()).replace('-c "', '-c "%9'));
  expect((await tool(analyze, ['verify', ...units])).exitCode).not.toBe(0);
});

test('a property list parser reads the plist, and its command passes every word on', async (context) => {
  const [python] = needs(context, 'python3');
  const schedule = localSchedule('5 2 * * 1');
  const toJson = 'import json, plistlib, sys; print(json.dumps(plistlib.loads(sys.stdin.buffer.read())))';
  const plist = JSON.parse((await execa(python, ['-c', toJson], { input: launchdPlist(schedule) })).stdout);
  expect(plist.StartCalendarInterval).toEqual([{ Weekday: 1, Hour: 2, Minute: 5 }]);
  await tool(plist.ProgramArguments[0], plist.ProgramArguments.slice(1));
  expect(readFileSync(schedule.log, 'utf8')).toBe(`${AWKWARD_WORDS.join('\n')}\n`);
});

test('actionlint accepts the workflow', async (context) => {
  const [actionlint] = needs(context, 'actionlint', 'shellcheck');
  const args = ['run', 'my task.md', '--remote', 'shared'];
  for (const expression of EXPRESSIONS) {
    const workflow = githubWorkflow(hostedSchedule(expression, { args, remote: 'shared' }));
    expect(await tool(actionlint, ['-'], workflow)).toMatchObject({ exitCode: 0, all: '' });
  }
  const awkward = githubWorkflow(hostedSchedule('@daily', { packages: [] }));
  expect(await tool(actionlint, ['-shellcheck=', '-'], awkward)).toMatchObject({ exitCode: 0, all: '' });
  expect((await tool(actionlint, ['-'], awkward.replace('0 0 * * *', '0 0 * *'))).exitCode).toBe(1);
});

test('kube-apiserver accepts the CronJob, and keeps every field', async (context) => {
  const post = await startApiServer(...needs(context, 'etcd', 'kube-apiserver'));
  const create = (yaml) => post('/apis/batch/v1/namespaces/default/cronjobs?fieldValidation=Strict', yaml);
  for (const [index, expression] of EXPRESSIONS.entries()) {
    const cronJob = kubernetesCronJob(hostedSchedule(expression, { name: `task-${index}` }));
    expect(await create(cronJob)).toMatchObject({ status: 201, warning: undefined, body: parse(cronJob) });
  }
  const wrong = kubernetesCronJob(hostedSchedule()).replace('Forbid', 'Never');
  expect((await create(wrong)).status).toBe(422);
});

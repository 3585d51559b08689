import { basename, join, relative, resolve } from 'node:path';
import { installedAgent, packageOf } from '../agents/find.ts';
import { PROVIDERS, SECRET_VARIABLES } from '../agents/providers.ts';
import { readEnvFile } from '../config/env-file.ts';
import { UsageError } from '../core/errors.ts';
import type { AgentName } from '../core/settings.ts';
import { quoted } from '../core/text.ts';
import { readFileAt } from '../git/trees.ts';
import { readJournal } from '../journal/read.ts';
import { recordedEnvironment } from '../schedule/environment.ts';
import { scheduleLogPath } from '../schedule/log.ts';
import type { HostedSchedule, LocalSchedule } from '../schedule/schedule.ts';
import type { Timing } from '../schedule/timing.ts';
import { packagePath } from '../system/package.ts';
import { openProject, type Project, taskPathOf } from './project.ts';
import { withholdKeys } from './run/keys.ts';
import { type Plan, planRun } from './run/plan.ts';
import type { RunOptions } from './run-flags.ts';
import type { Target } from './schedule.ts';

export interface ScheduleOptions extends RunOptions {
  cron?: string;
  print?: Target;
  list?: boolean;
  remove?: boolean;
}

/** What any scheduler is to run, checked as `run` would check it. */
export interface Draft {
  project: Project;
  task: string;
  timing: Timing;
  options: RunOptions;
  plan: Plan;
  envWithKeys: NodeJS.ProcessEnv;
  envFromFile: Record<string, string>;
}

const KEYS_BY_AGENT: Record<AgentName | 'command', string[]> = {
  claude: ['ANTHROPIC_API_KEY', 'CLAUDE_CODE_OAUTH_TOKEN'],
  codex: ['OPENAI_API_KEY'],
  gemini: ['GEMINI_API_KEY'],
  opencode: ['ANTHROPIC_API_KEY', 'OPENAI_API_KEY', 'GEMINI_API_KEY'],
  command: ['ANTHROPIC_API_KEY', 'OPENAI_API_KEY', 'GEMINI_API_KEY'],
};
const SHORTEST_SECRET = 8;

export async function draftSchedule(typedTask: string, timing: Timing, given: ScheduleOptions): Promise<Draft> {
  const { cron, print, list, remove, ...flags } = given;
  const envWithKeys = withholdKeys();
  const project = await openProject();
  const { catalogue } = project;
  const task = taskPathOf(project, typedTask);
  const envFile = flags.envFile && resolve(flags.envFile);
  const envFromFile = envFile ? readEnvFile(envFile) : {};
  if (envFile) await refuseIfCommittable(project, envFile);

  const base = flags.base ?? readJournal(catalogue.directoryOf(catalogue.nameOf(task)))?.state.run.base;
  const plan = await planRun({ project, task, envWithKeys, options: { ...flags, base, scheduled: true } });
  const options = { ...flags, envFile, base: plan.base, items: plan.flags.items };
  return { project, task, timing, options, plan, envWithKeys, envFromFile };
}

export function localSchedule(draft: Draft): LocalSchedule {
  const { root, gitDirectory } = draft.project.repository;
  const { name } = draft.plan;
  const env = recordedEnvironment(process.env);
  // Without the --, Node takes --env-file for itself.
  const program = [process.execPath, '--', packagePath('bin', 'loopctl.js')];
  const args = runArguments(draft, draft.options);
  refuseUnwritable(draft, [root, gitDirectory, ...Object.values(env), ...program, ...args]);
  const paths = { checkout: root, taskFile: join(root, draft.task), log: scheduleLogPath(gitDirectory, name) };
  return { name, timing: draft.timing, ...paths, program, env, args };
}

export async function hostedSchedule(draft: Draft): Promise<HostedSchedule> {
  const { project, task, timing, options, plan } = draft;
  const { name, base, settings } = plan;
  if (options.envFile || options.includeUncommitted) {
    throw new UsageError(
      '--env-file and --include-uncommitted name files that only this machine has.',
      'Leave them out. The top of the manifest says which secrets to set.',
    );
  }
  if (!(await readFileAt(project.repository.git, `refs/heads/${base}`, task))) {
    throw new UsageError(`${task} is not committed on ${base}, so a new clone would lack it.`, 'Commit and push it.');
  }
  const remote = options.remote ?? 'origin';
  const args = runArguments(draft, { ...options, remote });
  refuseUnwritable(draft, args);

  const chosen = settings.agent ?? installedAgent(process.env) ?? 'claude';
  const agents = [chosen, ...settings.fallback.map(({ agent }) => agent ?? chosen)];
  const kinds = [...new Set(agents.map((agent) => (typeof agent === 'object' ? 'command' : agent)))];
  const packages = await Promise.all(kinds.filter((kind) => kind !== 'command').map(packageOf));
  const secrets = [...new Set([...kinds.flatMap((kind) => KEYS_BY_AGENT[kind]), ...settings.sandbox.env])];
  if (!settings.agent) args.push('--agent', String(chosen));
  return { name, timing, args, repository: basename(project.repository.root), base, remote, packages, secrets };
}

/** Those that choose who is billed, or that the checks need, and that a firing would lack. */
export function unseenVariables({ plan, envWithKeys, envFromFile }: Draft): string[] {
  const baseUrls = Object.values(PROVIDERS).map(({ baseUrl }) => baseUrl);
  const names = [...SECRET_VARIABLES, ...baseUrls, ...plan.settings.sandbox.env];
  return names.filter((name) => envWithKeys[name] && !(name in envFromFile));
}

function runArguments({ task }: Draft, { sandbox, ...options }: RunOptions): string[] {
  const flags = Object.entries(options).flatMap(([name, value]) => {
    const flag = `--${name.replace(/[A-Z]/g, '-$&').toLowerCase()}`;
    return value === true ? flag : [value || []].flat().flatMap((each) => [flag, each]);
  });
  const path = task.startsWith('-') ? `./${task}` : task;
  return ['run', path, '--scheduled', ...flags, ...(sandbox === false ? ['--no-sandbox'] : [])];
}

function refuseUnwritable({ envWithKeys, envFromFile }: Draft, words: string[]): void {
  const holds = (secret = '') => secret.length >= SHORTEST_SECRET && words.some((word) => word.includes(secret));
  const leaked = SECRET_VARIABLES.find((name) => holds(envWithKeys[name]) || holds(envFromFile[name]));
  if (leaked) {
    throw new UsageError(
      `A flag holds the value of ${leaked}, and no secret is written to a schedule.`,
      'Leave it out: the agent gets a stand-in for the key from loopctl.',
    );
  }
  const broken = words.find((word) => /[\p{Cc}\p{Zl}\p{Zp}]/u.test(word));
  if (broken === undefined) return;
  throw new UsageError(
    `A schedule cannot hold a line break or a control character, as in ${quoted(broken)}.`,
    'Put a long command in a script, or in loop.config.yaml.',
  );
}

async function refuseIfCommittable({ repository }: Project, envFile: string): Promise<void> {
  const path = relative(repository.root, envFile);
  if (path.startsWith('../') || path.startsWith('.git/')) return;
  if ((await repository.git.ask(['check-ignore', '--', path])) !== undefined) return;
  throw new UsageError(
    `${path} is in the repository and not ignored, so its keys could be committed or reach the agent.`,
    'Move it out of the repository, or add it to .gitignore.',
  );
}

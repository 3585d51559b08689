import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { commandLine } from '../core/text.ts';
import { Git } from '../git/command.ts';
import { sandboxProblem } from '../sandbox/probe.ts';
import { demoScript } from '../scripted/demo-script.ts';
import { startScriptedModel } from '../scripted/model.ts';
import { packagePath } from '../system/package.ts';
import { say } from './hold.ts';
import { run } from './run.ts';

const MADE_UP_KEY = 'not-a-real-key';
const PAUSE_AT_A_TERMINAL_MS = 400;
const AGENT = 'scripted-agent';
const KEPT_VARIABLES = /^(TERM|COLORTERM|NO_COLOR|FORCE_COLOR|LANG|LC_\w+|TZ|TMPDIR)$/;

/** The real `run`, on an example project, with a scripted agent and model. */
export async function demo(): Promise<number> {
  const folder = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'loopctl-demo-')));
  const project = join(folder, 'tiny-text');
  const script = demoScript(process.stderr.isTTY ? PAUSE_AT_A_TERMINAL_MS : 0);
  const model = await startScriptedModel({ script, key: MADE_UP_KEY });
  try {
    leaveTheUserOut(folder, model.url);
    await createProject(project);
    const problem = await sandboxProblem();
    say(
      'This is the real loop with a scripted agent and model: no key is used and nothing is billed.',
      'The agent will make one false claim. Watch it get caught.',
      ...(problem ? [`It runs without the sandbox. ${problem.message}`] : []),
      '',
    );
    process.chdir(project);
    const code = await run('task.md', { agentCommand: `node ${AGENT}.js`, sandbox: !problem });
    say('', `Look round: ${commandLine('cd', project)} && loopctl log`);
    return code;
  } finally {
    await model.close();
  }
}

function leaveTheUserOut(home: string, modelUrl: string): void {
  const path = `${dirname(process.execPath)}:${process.env.PATH}`;
  for (const name of Object.keys(process.env)) if (!KEPT_VARIABLES.test(name)) delete process.env[name];
  Object.assign(process.env, { PATH: path, HOME: home, ANTHROPIC_API_KEY: MADE_UP_KEY, ANTHROPIC_BASE_URL: modelUrl });
}

async function createProject(directory: string): Promise<void> {
  fs.cpSync(packagePath('templates/demo'), directory, { recursive: true });
  fs.cpSync(packagePath(`dist/${AGENT}.js`), join(directory, `${AGENT}.js`));
  const git = new Git(directory, process.env);
  await git.text(['init', '--quiet', '--initial-branch=main']);
  await git.text(['add', '--all']);
  await git.text(['-c', 'user.name=loopctl', '-c', 'user.email=loopctl@localhost', 'commit', '--quiet', '-m', 'Start']);
}

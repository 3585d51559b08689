import fs from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { findAgent } from '../agents/find.ts';
import { EnvironmentError, UsageError } from '../core/errors.ts';
import { EXIT_USAGE } from '../core/outcome.ts';
import { printable } from '../core/text.ts';
import { removeTree } from '../system/hostile-files.ts';
import { MARKS } from '../view/figures.ts';
import { plainText } from '../view/rows.ts';
import { colours, isRichTerminal, PLAIN, type Style } from '../view/style.ts';
import { tryAgent, tryLogin } from './doctor/agent.ts';
import { openBench } from './doctor/bench.ts';
import { tryMeter } from './doctor/meter.ts';
import { type DoctorFlags, readProject, tryGit } from './doctor/project.ts';
import { withholdKeys } from './run/keys.ts';

/** Tries each thing that a run needs, and returns the exit code. */
export async function doctor(flags: DoctorFlags = {}): Promise<number> {
  const report = new Report(isRichTerminal(process.stdout) ? await colours() : PLAIN);
  const scratch = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'loopctl-doctor-')));
  try {
    await examine(report, scratch, flags);
  } finally {
    removeTree(scratch);
  }
  return report.hasFailure ? EXIT_USAGE : 0;
}

async function examine(report: Report, scratch: string, flags: DoctorFlags): Promise<void> {
  const envWithKeys = withholdKeys();
  await report.check('git', () => tryGit(join(scratch, 'tree')));
  const project = await report.need('config', () => readProject(scratch, flags));
  await report.check('meter', () => tryMeter(scratch));
  if (!project) return report.skip('the rest', 'the config');

  const { settings } = project;
  // No workspace holds a copy of an agent that is installed in the checkout, so it is treated as any other.
  const user = { env: envWithKeys, home: homedir(), meter: settings.meter, checkout: scratch };
  const agent = await report.need('agent', () => findAgent(settings, user));
  const bench = await report.need('sandbox', () => openBench(project, agent, scratch, flags.sandbox ?? true));
  if (!bench) return report.skip('login', 'the sandbox, or --no-sandbox');
  try {
    await report.check('sandbox', () => bench.prove());
    const starts = agent && (await report.check('agent', () => tryAgent(agent, bench)));
    if (starts) await report.check('login', () => tryLogin(agent, bench, settings));
    else report.skip('login', 'the agent');
  } finally {
    await bench.close();
  }
}

class Report {
  hasFailure = false;
  readonly #style: Style;

  constructor(style: Style) {
    this.#style = style;
  }

  async check(name: string, attempt: () => Promise<string>): Promise<boolean> {
    const result = await this.need(name, attempt);
    if (result !== undefined) this.#say(this.#style.good(MARKS.good), name, result);
    return result !== undefined;
  }

  /** Speaks only if it fails. */
  async need<Result>(name: string, attempt: () => Promise<Result>): Promise<Result | undefined> {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof UsageError || error instanceof EnvironmentError)) throw error;
      this.hasFailure = true;
      this.#say(this.#style.bad(MARKS.bad), name, `${error.message}\n${error.fix}`);
      return undefined;
    }
  }

  skip(name: string, need: string): void {
    this.#say(this.#style.dim('-'), name, `Not tried: it needs ${need}.`);
  }

  #say(mark: string, name: string, text: string): void {
    console.log(`${mark} ${plainText([{ lead: name.padEnd(9), text: printable(text) }]).replaceAll('\n', '\n  ')}`);
  }
}

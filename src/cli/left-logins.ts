import { homedir } from 'node:os';
import { AGENT_NAMES } from '../core/settings.ts';
import { iterationsInFlight, type RunState } from '../core/state.ts';
import { GitWorkspace } from '../git/workspace.ts';
import { workspaceName } from '../loop/stations.ts';
import { storeOf } from './close.ts';
import type { Project } from './project.ts';

/** Under the run's lock. A login that was renewed before a crash is only in a workspace, which may be about to go. */
export async function saveLeftLogins(project: Project, state: RunState, env: NodeJS.ProcessEnv): Promise<void> {
  for (const { started, finished } of iterationsInFlight(state)) {
    const name = AGENT_NAMES.find((each) => started.agent.startsWith(each));
    if (finished || !name) continue;
    const model = /\((.*)\)$/.exec(started.agent)?.[1];
    const { place } = new GitWorkspace(storeOf(project, state.run), workspaceName(started.job));
    const { saveLoginLeftIn } = await import('../agents/find.ts');
    await saveLoginLeftIn(place.home, name, model, { env, home: homedir() });
  }
}

import { once } from 'node:events';
import fs from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import type { Place, Sandbox } from '../core/ports/sandbox.ts';
import { removeTree } from '../system/hostile-files.ts';
import { SUPERVISOR_SHELL, startSupervisor } from '../system/process.ts';
import { createMarker } from '../system/process-marker.ts';
import { type Access, accessFor, summaryOf } from './access.ts';
import { proveWithCanaries } from './canaries.ts';
import { createEgress, proxyVariables } from './egress.ts';
import { createEnclosure } from './enclosure.ts';
import type { SandboxOptions } from './options.ts';
import { createOutfit } from './outfit.ts';
import { realPath } from './paths.ts';
import { createPolicy } from './policy.ts';

/** Seatbelt starts from a readable system, so the places where people keep files are named. */
const PRIVATE_FOLDERS = ['/Users', '/Volumes', '/private/tmp', '/private/var/folders', '/private/var/root'];

export async function seatbeltSandbox(options: SandboxOptions): Promise<Sandbox> {
  const shellFor = await loadSeatbelt();
  const outfit = createOutfit(options);
  const policy = createPolicy(options, outfit.tools.registries);
  const access = accessFor(options, outfit);

  function enclose(place: Place) {
    const marker = createMarker();
    const egress = createEgress(policy, options.env);
    const proxy = createServer(egress.proxy).listen(0, '127.0.0.1').unref();
    const listening = once(proxy, 'listening');
    return createEnclosure(place, outfit, {
      treePath: place.tree,
      egress,
      async admit() {
        await listening;
        const temporary = realPath(fs.mkdtempSync('/tmp/loopctl-'));
        const argv = shellFor(access, [place.tree, place.home, place.exchange, outfit.caches, temporary]);
        const killMarked = marker.sweeper();
        const sweep = () => killMarked().then(() => removeTree(temporary));
        const supervisor = startSupervisor({ argv, wrappers: 0, prelude: marker.prelude, sweep });
        const { port } = proxy.address() as AddressInfo;
        return { supervisor, env: { ...proxyVariables(port), TMPDIR: temporary, CLAUDE_CODE_TMPDIR: temporary } };
      },
      async close() {
        proxy.close();
        marker.close();
      },
    });
  }

  await proveWithCanaries(enclose);
  return { kind: 'seatbelt', summary: `${summaryOf(options)}, and every port of localhost`, enclose };
}

/** What it returns gives the command line of a supervisor under a Seatbelt profile. */
export async function loadSeatbelt(): Promise<(access: Access, writable: string[]) => string[]> {
  // The package's manager keeps one policy and its own proxies for a whole process. This function keeps nothing.
  const { wrapCommandWithSandboxMacOS } = await import(
    '@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js'
  );
  return ({ readable, hidden }, writablePaths) => {
    const writable = writablePaths.map(realPath);
    const denied = [...PRIVATE_FOLDERS, ...hidden.map(realPath)];
    const allowed = readable.flatMap((path) => [path, realPath(path)]).filter((path) => !denied.includes(path));
    const command = wrapCommandWithSandboxMacOS({
      command: `exec ${SUPERVISOR_SHELL.join(' ')}`,
      binShell: '/bin/sh',
      needsNetworkRestriction: true,
      allowLocalBinding: true,
      allowUnixSockets: writable,
      allowGitConfig: true,
      allowPty: true,
      readConfig: { denyOnly: denied, allowWithinDeny: [...allowed, ...writable] },
      writeConfig: {
        allowOnly: [...writable, '/dev/null', '/dev/fd', '/dev/stdout', '/dev/stderr'],
        denyWithinAllow: [],
      },
    });
    return ['/bin/sh', '-c', `exec ${command}`];
  };
}

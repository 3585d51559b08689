import type { Place, Sandbox } from '../core/ports/sandbox.ts';
import { FIRST_EXTRA_DESCRIPTOR, SUPERVISOR_SHELL, type Supervisor, startSupervisor } from '../system/process.ts';
import { which } from '../system/which.ts';
import { accessFor, summaryOf } from './access.ts';
import { createEgress, type Egress, proxyVariables } from './egress.ts';
import { createEnclosure, type Walls } from './enclosure.ts';
import { createViews, type View } from './layout.ts';
import { mountArguments } from './mounts.ts';
import { type Network, openNetwork } from './network.ts';
import type { SandboxOptions } from './options.ts';
import { createOutfit } from './outfit.ts';
import { statOf } from './paths.ts';
import { createPolicy, type Policy } from './policy.ts';
import { cannotStart, missingProgram, unsupportedPlatform } from './problems.ts';

interface Programs {
  bwrap: string;
  nsenter: string;
}

// With the supervisor as process 1, the kernel has killed all the others by the time that it is seen to exit.
const ISOLATION = [
  '--unshare-all',
  '--share-net',
  '--as-pid-1',
  '--die-with-parent',
  '--new-session',
  '--cap-drop',
  'ALL',
];

export async function bubblewrapSandbox(options: SandboxOptions): Promise<Sandbox> {
  if (process.platform !== 'linux') throw unsupportedPlatform();
  const programs = { bwrap: find('bwrap', 'bubblewrap', options), nsenter: find('nsenter', 'util-linux', options) };
  const outfit = createOutfit(options);
  const policy = createPolicy(options, outfit.tools.registries);
  const opening = openNetwork(programs.bwrap, policy.loopbackPorts([]));
  opening.catch(() => {});
  const viewOf = createViews(options, accessFor(options, outfit), outfit.caches);
  const unusedNetworks = [await opening];
  await prove(programs, await opening, viewOf());

  return {
    kind: 'bubblewrap',
    summary: summaryOf(options),
    enclose(place) {
      const parts = { programs, policy, viewOf, egress: createEgress(policy, options.env) };
      return createEnclosure(place, outfit, wallsFor(place, options, parts, unusedNetworks.pop()));
    },
  };
}

interface Parts {
  programs: Programs;
  policy: Policy;
  egress: Egress;
  viewOf(place: Place): View;
}

/** One network lasts as long as the enclosure. Each process gets fresh namespaces inside it, made while the last runs. */
function wallsFor(place: Place, options: SandboxOptions, parts: Parts, unusedNetwork?: Network): Walls {
  const { programs, policy, egress, viewOf } = parts;
  const { treePath, pathInside } = viewOf(place);
  let network = unusedNetwork && serve(unusedNetwork, egress);
  let mounts = { sources: '', args: [] as string[] };
  let spare: Supervisor | undefined;

  // A spare would go on showing a file or folder that has since been replaced.
  function refreshMounts(): boolean {
    const paths = [place.tree, place.home, place.exchange, options.binDirectory, ...options.reads];
    const sources = paths.map((path) => statOf(path)?.ino).join();
    if (sources === mounts.sources) return false;
    mounts = { sources, args: mountArguments(viewOf(place).layout) };
    return true;
  }

  function prepareNext(): void {
    spare = network && enter(programs, network, mounts.args);
  }

  async function discardSpare(): Promise<void> {
    await spare?.discard();
    spare = undefined;
  }

  refreshMounts();
  prepareNext();
  return {
    treePath,
    pathInside,
    egress,
    prepareNext,
    async admit({ hosts = [] }) {
      const ports = policy.loopbackPorts(hosts);
      if (!network || !ports.every((port) => network?.forwarded.has(port))) {
        await discardSpare();
        const wider = await openNetwork(programs.bwrap, ports);
        network?.close();
        network = serve(wider, egress);
      }
      if (refreshMounts() || (await spare?.failure())) await discardSpare();
      const supervisor = spare ?? enter(programs, network, mounts.args);
      spare = undefined;
      return { supervisor, env: proxyVariables(network.proxyPort) };
    },
    async close() {
      await discardSpare();
      network?.close();
    },
  };
}

function serve(network: Network, egress: Egress): Network {
  network.proxy.on('connection', egress.proxy);
  for (const [port, server] of network.forwarded) {
    server.on('connection', (client) => egress.forward(client.setNoDelay(), port));
  }
  return network;
}

// bubblewrap cannot join a network, and AppArmor's stock profile keeps it from running inside itself.
function enter({ bwrap, nsenter }: Programs, { descriptors }: Network, mounts: string[]): Supervisor {
  const namespaces = ['user', 'net'].map((name, index) => `--${name}=/proc/self/fd/${FIRST_EXTRA_DESCRIPTOR + index}`);
  const argv = [nsenter, '--preserve-credentials', ...namespaces, bwrap, ...ISOLATION, ...mounts, ...SUPERVISOR_SHELL];
  return startSupervisor({ argv, wrappers: 1, descriptors });
}

async function prove(programs: Programs, network: Network, { layout }: View): Promise<void> {
  const supervisor = enter(programs, network, mountArguments(layout));
  const failure = await supervisor.failure();
  await supervisor.discard();
  if (failure === undefined) return;
  network.close();
  throw cannotStart(failure, programs.bwrap);
}

// The system's own copy comes first: it is the one that an AppArmor profile names.
function find(program: string, packageName: string, { env }: SandboxOptions): string {
  const path = which(program, `/usr/bin:/bin:${env.PATH ?? ''}`);
  if (!path) throw missingProgram(program, packageName);
  return path;
}

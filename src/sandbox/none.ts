import type { Sandbox } from '../core/ports/sandbox.ts';
import { SUPERVISOR_SHELL, startSupervisor } from '../system/process.ts';
import { createMarker } from '../system/process-marker.ts';
import { createEnclosure } from './enclosure.ts';
import type { SandboxOptions } from './options.ts';
import { createOutfit } from './outfit.ts';
import { unsupportedPlatform } from './problems.ts';

export function noSandbox(options: SandboxOptions): Sandbox {
  if (process.platform === 'win32') throw unsupportedPlatform();
  const outfit = createOutfit(options);
  return {
    kind: 'none',
    summary: 'off: the agent and the checks can read, change, push and send all that you can, and go round the meter',
    enclose(place) {
      const marker = createMarker();
      return createEnclosure(place, outfit, {
        treePath: place.tree,
        async admit() {
          const { prelude, sweeper } = marker;
          return {
            supervisor: startSupervisor({ argv: SUPERVISOR_SHELL, wrappers: 0, prelude, sweep: sweeper() }),
            env: {},
          };
        },
        close: async () => marker.close(),
      });
    },
  };
}

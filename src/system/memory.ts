import { setFlagsFromString } from 'node:v8';

/** Over a long run V8 would grow its young generation to 32 MB, for speed that a waiting process has no use for. */
export function keepMemorySmall(): void {
  setFlagsFromString('--semi-space-growth-factor=1');
}

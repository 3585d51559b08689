import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';

export function temporaryFolder() {
  const folder = fs.mkdtempSync(join(tmpdir(), 'loopctl-journal-'));
  onTestFinished(() => fs.rmSync(folder, { recursive: true }));
  return folder;
}

import { test } from 'vitest';
import { crashAndResume } from '../support/crash.js';

test.each(['start', 'model call', 'checkpoint', 'merge'])('SIGKILL during %s loses nothing', (moment) =>
  crashAndResume(moment, 0),
);

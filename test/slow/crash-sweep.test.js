import { test } from 'vitest';
import { crashAndResume, MOMENTS } from '../support/crash.js';

const moments = Object.keys(MOMENTS);
const cases = Array.from({ length: 200 }, (_, index) => [moments[index % moments.length], index + 1]);

test.each(cases)('SIGKILL during %s, seed %i', crashAndResume);

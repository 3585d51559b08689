import assert from 'node:assert/strict';
import { truncate } from '../truncate.js';

assert.equal(truncate('Hello, World!', 6), 'Hello…');
assert.equal(truncate('Hello', 6), 'Hello');

import assert from 'node:assert/strict';
import { wordCount } from '../word-count.js';

assert.equal(wordCount('  one two  three '), 3);

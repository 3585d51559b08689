#!/usr/bin/env node
// CommonJS, since starting Node's loader of ES modules would add a third to Node's own start.
require('../dist/main.cjs').main(process.argv);

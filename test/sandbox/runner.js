import { createSandbox } from '../../src/sandbox/create.ts';

// A process that runs one script in a sandbox, for tests that kill it.
const { options, place, script } = JSON.parse(process.env.RUN);
const enclosure = (await createSandbox(options)).enclose(place);
await enclosure.run({
  argv: ['/bin/sh', '-c', script],
  env: {},
  signal: new AbortController().signal,
  onStdout: (chunk) => process.stdout.write(Buffer.from(chunk)),
  onStderr: (chunk) => process.stderr.write(Buffer.from(chunk)),
});
await enclosure.close();

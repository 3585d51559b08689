# loopctl's settings for working on loopctl: write a task, then `loopctl run task.md`.
# docs/configuration.md has every key.

# These need no sandbox of their own, so they run inside one. Run `npm test` yourself before you merge.
checks:
  - npm run lint
  - npm run build && npx vitest run test/core test/tasks test/config test/journal test/meter test/view

# Files of released formats, and the definition of CI.
protect: [test/fixtures/journal-v*, test/fixtures/ledger-v*, .ci]

# Totals for one run, over every resume.
limits:
  iterations: 20
  usd: 20
  time: 4h

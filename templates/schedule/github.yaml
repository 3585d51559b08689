# Save as .github/workflows/<%label%>.yaml on the default branch, and set these repository secrets:
#   LOOPCTL_PACKAGE   your copy of loopctl, as `npm install` takes it: a git URL with a commit, or a tarball's URL.
#                     loopctl is not published on npm, so its bare name will not do.
#   the agent's key   one of those in the last step
name: loopctl <%name%>

on:
  schedule:
    - cron: '<%expression%>' # UTC
  workflow_dispatch:

# A firing waits for the one before it. The run's lease keeps other machines off.
concurrency:
  group: <%label%>
  cancel-in-progress: false

permissions:
  contents: write # loopctl pushes its own refs; the agent never sees the token

jobs:
  run:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: actions/setup-node@v5
        with:
          node-version: 22
          package-manager-cache: false

      # The sandbox is bubblewrap, which Ubuntu's AppArmor keeps from making namespaces until told otherwise.
      - name: Set up the sandbox
        run: |
          sudo apt-get update
          sudo apt-get install -y bubblewrap
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0

      # Add any other tools that the checks need. The project's dependencies belong in workspace.setup.
      - name: Install loopctl
        env:
          LOOPCTL_PACKAGE: ${{ secrets.LOOPCTL_PACKAGE }}
        run: |
          npm install --prefix "$RUNNER_TEMP/tools" "${LOOPCTL_PACKAGE:?Set this secret.}"<%#packages%> <%packages%><%/packages%>
          echo "$RUNNER_TEMP/tools/node_modules/.bin" >> "$GITHUB_PATH"

      - name: Run
        env:
          <%#secrets%>
          <%.%>: ${{ secrets.<%.%> }}
          <%/secrets%>
        run: |
          git checkout <%base%> --
          <%#remote%>
          git remote rename origin <%remote%>
          <%/remote%>
          status=0
          loopctl <%args%> || status=$?
          # A limit, a provider's reset or an overlap is no failure.
          case $status in <%routineExitCodes%>) ;; *) exit $status ;; esac

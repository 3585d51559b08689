# First: kubectl create secret generic <%label%> --from-env-file=FILE
# where FILE sets:
#   REPOSITORY_URL    a URL that may be pushed to, such as https://USER:TOKEN@HOST/PATH.git
#   LOOPCTL_PACKAGE   your copy of loopctl, as `npm install` takes it: a git URL with a commit, or a tarball's URL.
#                     loopctl is not published on npm, so its bare name will not do.
#   and what the agent needs of: <%secrets%>
apiVersion: batch/v1
kind: CronJob
metadata:
  name: <%label%>
spec:
  schedule: '<%expression%>'
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid # the run's lease keeps other machines off
  startingDeadlineSeconds: 3600
  jobTemplate:
    spec:
      backoffLimit: 0 # the next firing continues the run
      template:
        spec:
          restartPolicy: Never
          terminationGracePeriodSeconds: 120 # to checkpoint and push
          automountServiceAccountToken: false
          # The sandbox is bubblewrap, which must make namespaces and mount /proc. The pod gets a user namespace of
          # its own (Kubernetes 1.33 or later), so the securityContext below gives it no power over the node as root.
          hostUsers: false
          containers:
            - name: loopctl
              # Use an image with the tools that the checks need. The project's dependencies belong in workspace.setup.
              image: node:22-bookworm
              securityContext:
                procMount: Unmasked
                seccompProfile:
                  type: Unconfined
                appArmorProfile:
                  type: Unconfined
              envFrom:
                - secretRef:
                    name: <%label%>
              resources:
                requests:
                  cpu: '1'
                  memory: 2Gi
              command:
                - bash
                - -ec
                - |
                  apt-get update
                  apt-get install -y bubblewrap
                  npm install --prefix ~/tools "${LOOPCTL_PACKAGE:?}"<%#packages%> <%packages%><%/packages%>
                  export PATH=~/tools/node_modules/.bin:$PATH
                  git clone --origin <%remote%> --branch <%base%> "${REPOSITORY_URL:?}" ~/repository
                  cd ~/repository
                  loopctl <%args%> &
                  trap 'kill $!; wait $!' TERM
                  status=0
                  wait $! || status=$?
                  # A limit, a provider's reset or an overlap is no failure.
                  case $status in <%routineExitCodes%>) ;; *) exit $status ;; esac

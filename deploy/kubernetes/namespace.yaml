# No container is privileged, but only this level of Pod Security admits hostPID and the host's folders.
apiVersion: v1
kind: Namespace
metadata:
  name: gctools
  labels:
    pod-security.kubernetes.io/enforce: privileged

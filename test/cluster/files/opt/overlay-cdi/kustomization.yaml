# The plugin with its options --cdi and --monitor.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../overlay]
patches:
  - patch: |
      apiVersion: apps/v1
      kind: DaemonSet
      metadata: {name: gc-device-plugin, namespace: gctools}
      spec:
        template:
          spec:
            containers:
              - name: gc-device-plugin
                args: [--root=/host, --cdi, --monitor]
                volumeMounts: [{name: cdi, mountPath: /host/run/cdi}]
            volumes: [{name: cdi, hostPath: {path: /run/cdi, type: DirectoryOrCreate}}]

# Both containers get the host's users. Without them they do not trust gc-exporter.service, which alone has the SDK.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../overlay]
patches:
  - target: {kind: DaemonSet}
    patch: |
      - op: add
        path: /spec/template/spec/volumes/-
        value: {name: users, hostPath: {path: /etc/passwd, type: File}}
      - op: add
        path: /spec/template/spec/containers/0/volumeMounts/-
        value: {name: users, mountPath: /etc/passwd, readOnly: true}

# The real manifests. Only the image's name differs, as at any site.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../usr/share/gctools/kubernetes]
images:
  - {name: gctools, newName: localhost/gctools, newTag: test}

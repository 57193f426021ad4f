# kubectl apply -k on this folder installs gc-device-plugin and gc-exporter. See docs/kubernetes.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: gctools
resources:
  - namespace.yaml
  - device-plugin.yaml
  - daemonset.yaml
images:
  - name: gctools
    newName: gctools # built from deploy/Dockerfile; put your registry's name here, and add a newTag

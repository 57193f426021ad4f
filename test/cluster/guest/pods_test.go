//go:build cluster && linux

package guest

import (
	"fmt"
	"net/http"
	"regexp"
	"testing"

	"example.com/gctools/test/kernel/vm"
)

const (
	podsPath    = "/api/v1/namespaces/default/pods"
	ourPodsPath = "/api/v1/namespaces/gctools/pods"
)

// The pod has a view of all the host's nodes, so that only its cgroup can keep it from them.
const podManifest = `
apiVersion: v1
kind: Pod
metadata: {name: %s}
spec:
  restartPolicy: Never
  automountServiceAccountToken: false
  containers:
    - name: probe
      image: %s
      resources: {limits: {graphcore.ai/ipu: %d}}
      command: [probe, /host-dev, %q]
      volumeMounts: [{name: dev, mountPath: /host-dev}]
  volumes: [{name: dev, hostPath: {path: /dev}}]
`

type pod struct {
	Metadata struct{ Name string }
	Status   struct{ Phase, PodIP, Message string }
}

// createPod makes a pod that runs the probe. The mode is "hold", "linger" or empty.
func createPod(t *testing.T, name string, ipus int, mode string) {
	t.Helper()
	answer := callAPI(http.MethodPost, podsPath, fmt.Sprintf(podManifest, name, probeImage, ipus, mode))
	vm.Find(t, answer, `"kind": ?"Pod"`)
}

// awaitPhase gives up at once on a pod that has failed.
func awaitPhase(t *testing.T, name, phase string) {
	t.Helper()
	status := vm.Await(t, "^("+phase+"|Failed)", func() string {
		var p pod
		getObject(podsPath+"/"+name, &p)
		return p.Status.Phase + " " + p.Status.Message
	})
	vm.Find(t, status, "^"+phase)
}

// awaitHolding waits until a pod has opened its IPUs, and returns what it printed.
func awaitHolding(t *testing.T, name string) probe {
	t.Helper()
	awaitPhase(t, name, "Running")
	return probe(vm.Await(t, "holding$", func() string { return podOutput(name) }))
}

// awaitOurPod returns the pod of one of our DaemonSets, once that runs.
func awaitOurPod(t *testing.T, daemonSet string) pod {
	t.Helper()
	var list struct{ Items []pod }
	vm.Await(t, "Running", func() string {
		getObject(ourPodsPath+"?labelSelector=app.kubernetes.io/name="+daemonSet, &list)
		return fmt.Sprint(list.Items)
	})
	return list.Items[0]
}

// logPrefix is what containerd writes before each line of a container's output.
var logPrefix = regexp.MustCompile(`(?m)^\S+ std(out|err) F `)

func podOutput(name string) string {
	return logPrefix.ReplaceAllString(read("/var/log/pods/default_"+name+"_*/probe/0.log"), "")
}

//go:build cluster && linux

package guest

import (
	"fmt"
	"net/http"
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"example.com/gctools/test/kernel/vm"
)

const productImage = "localhost/gctools:test"

func TestKubernetes(t *testing.T) {
	showJournalOnFailure(t)
	recordUnderTheUnit(t)
	restartKubelet := startKubernetes(t, "/opt/overlay")
	awaitOffered(t, 8)

	// This pod runs through every scenario.
	createPod(t, "trainer", 2, "hold")
	trainer := awaitHolding(t, "trainer")
	held := trainer.told(t, 2)
	process := holderOf(t, held[0]).PID

	t.Run("a pod gets exactly a linked pair", func(t *testing.T) {
		trainer.expectContainerOf(t, held)
		expectLinked(t, held)
	})
	t.Run("a pod without IPUs opens none", func(t *testing.T) { expectPodGets(t, "plain", nil) })
	t.Run("holders name the pod", func(t *testing.T) { testHoldersNameThePod(t, held) })
	t.Run("the history has what the pod was given", func(t *testing.T) {
		vm.Await(t, `given 2 IPUs, opened 2`, outputOfAda("gc-jobs default/trainer"))
		vm.Await(t, `^default,1,([^,]*,){4}[0-9.]+,`, outputOfAda("gc-jobs --by=namespace --csv"))
	})
	t.Run("a fault withdraws an IPU until it recovers", func(t *testing.T) { testFaultWithdraws(t, held) })
	t.Run("so does a holder outside Kubernetes", func(t *testing.T) { testOutsideHolderWithdraws(t, allBut(held...)[0]) })
	t.Run("the exporter takes over the unit's history", func(t *testing.T) { testPodTakesHistory(t, held) })
	t.Run("the kubelet restarts", func(t *testing.T) {
		restartKubelet()
		awaitLivePlugin(t, held)
		expectPodGets(t, "after-kubelet", allBut(held...))
	})
	t.Run("the plugin restarts", func(t *testing.T) {
		replacePlugin(t, func(path string) { callAPI(http.MethodDelete, path, "") })
		awaitLivePlugin(t, held)
		expectPodGets(t, "after-plugin", allBut(held...))
	})
	t.Run("the plugin hands over CDI devices", func(t *testing.T) {
		replacePlugin(t, func(string) { vm.Run(t, "kubectl", "apply", "-k", "/opt/overlay-cdi") })
		awaitLivePlugin(t, held)
		job := expectPodGets(t, "with-cdi", allBut(held...))
		vm.Find(t, string(job), `monitor: 1$`)
	})
	t.Run("the unit takes over the exporter's history", func(t *testing.T) { testUnitTakesHistory(t, held) })

	if now := holderOf(t, held[0]); now.PID != process {
		t.Errorf("the pod's process %d did not run on; the holder is %+v", process, now)
	}
	awaitPhase(t, "trainer", "Running")
}

// startKubernetes sets up a cluster of one node, with our DaemonSets, as docs/kubernetes.md says.
func startKubernetes(t *testing.T, manifests string) (restartKubelet func()) {
	startAPIServer(t)
	buildProbeImage(t)
	vm.Run(t, "podman", "build", "--layers=false", "--file=/opt/src/deploy/Dockerfile", "--tag="+productImage, "/opt/src")
	restartKubelet = startNode(t, probeImage, productImage)
	vm.Run(t, "kubectl", "label", "node", hostName, "gctools/ipu-host=true")
	vm.Run(t, "kubectl", "apply", "-k", manifests)
	return restartKubelet
}

func testHoldersNameThePod(t *testing.T, held []int) {
	exporter := awaitOurPod(t, "gc-exporter")
	for _, id := range held {
		if holder := holderOf(t, id); holder.PodNamespace != "default" || holder.PodName != "trainer" {
			t.Errorf("IPU %d is held by %+v, want default/trainer", id, holder)
		}
		series := `^ipu_holder_info\{address="` + string(host.IPUs[id].Address) + `".*pod_name="trainer",pod_namespace="default"`
		vm.Await(t, series, func() string { return vm.Get("http://" + exporter.Status.PodIP + ":9855/metrics") })
	}
}

func testFaultWithdraws(t *testing.T, held []int) {
	broken := allBut(held...)[0]
	repair := breakIPU(t, broken)
	awaitOffered(t, 7)
	expectPodGets(t, "beside-fault", allBut(held[0], held[1], broken))

	createPod(t, "waiting", 6, "")
	vm.Await(t, "Insufficient graphcore.ai/ipu", func() string { return callAPI(http.MethodGet, podsPath+"/waiting", "") })
	repair()
	awaitPhase(t, "waiting", "Succeeded")
	probe(podOutput("waiting")).expectContainerOf(t, allBut(held...))
}

func testOutsideHolderWithdraws(t *testing.T, ids ...int) {
	var nodes []*os.File
	for _, id := range ids {
		node, err := os.OpenFile(host.IPUs[id].Node, os.O_RDWR|unix.O_NOCTTY, 0)
		vm.Must(err)
		defer node.Close()
		nodes = append(nodes, node)
	}
	awaitOffered(t, 8-len(ids))
	for _, node := range nodes {
		vm.Must(node.Close())
	}
	awaitOffered(t, 8)
}

// awaitLivePlugin returns once the kubelet hears from the plugin. After a restart, the node's count alone does not
// show that, since it may be the old one.
func awaitLivePlugin(t *testing.T, held []int) {
	t.Helper()
	testOutsideHolderWithdraws(t, allBut(held...)[0])
}

// replacePlugin calls end with the path of the plugin's pod, and waits until that pod has gone.
func replacePlugin(t *testing.T, end func(path string)) {
	t.Helper()
	path := ourPodsPath + "/" + awaitOurPod(t, "gc-device-plugin").Metadata.Name
	end(path)
	vm.Await(t, `"NotFound"`, func() string { return callAPI(http.MethodGet, path, "") })
}

// awaitOffered waits until the node has this many IPUs for pods, including those in use.
func awaitOffered(t *testing.T, count int) {
	t.Helper()
	vm.Await(t, fmt.Sprintf("^%d offered$", count), func() string {
		var node struct {
			Status struct{ Allocatable map[string]string }
		}
		getObject(nodePath, &node)
		return node.Status.Allocatable["graphcore.ai/ipu"] + " offered"
	})
}

// expectPodGets runs a pod that asks for as many IPUs as it should get, and requires that it gets exactly those.
func expectPodGets(t *testing.T, name string, ids []int) probe {
	t.Helper()
	createPod(t, name, len(ids), "")
	awaitPhase(t, name, "Succeeded")
	job := probe(podOutput(name))
	job.expectContainerOf(t, ids)
	job.expectContainerOf(t, job.told(t, len(ids)))
	return job
}

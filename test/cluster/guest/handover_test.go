//go:build cluster && linux

package guest

import (
	"net/http"
	"os"
	"testing"

	"example.com/gctools/test/kernel/vm"
)

// These steps of TestKubernetes pass a history between gc-exporter.service and the DaemonSet, which run as different
// users.

const historyDir = stateDir + "/history"

func recordUnderTheUnit(t *testing.T) {
	vm.Run(t, "systemctl", "start", "gc-exporter")
	runJob(t, "unit-first", 0)
	vm.Run(t, "systemctl", "stop", "gc-exporter")
	vm.Must(os.Chmod(historyDir, 0o700)) // as release 0.2.0 left it on an old systemd
}

func testPodTakesHistory(t *testing.T, held []int) {
	runJob(t, "pod-second", allBut(held...)[0])
	expectJobs(t, "unit-first", "pod-second")
	expectRecording(t, read("/var/log/pods/gctools_gc-exporter-*/*/*.log"))
	expectShared(t)

	// From here on, the history is one that the DaemonSet has made.
	vm.Must(os.Rename(historyDir, historyDir+".old"))
	vm.Await(t, `^lock$`, outputOf("ls", historyDir))
	runJob(t, "pod-first", allBut(held...)[0])
	expectShared(t)
	awaitOffered(t, 8)
}

func testUnitTakesHistory(t *testing.T, held []int) {
	path := ourPodsPath + "/" + awaitOurPod(t, "gc-exporter").Metadata.Name
	vm.Run(t, "kubectl", "patch", "--namespace=gctools", "daemonset/gc-exporter",
		`--patch={"spec": {"template": {"spec": {"nodeSelector": {"no-node": "has-this"}}}}}`)
	vm.Await(t, `"NotFound"`, func() string { return callAPI(http.MethodGet, path, "") })

	vm.Run(t, "systemctl", "start", "gc-exporter")
	defer vm.Run(t, "systemctl", "stop", "gc-exporter")
	runJob(t, "unit-second", allBut(held...)[0])
	expectJobs(t, "pod-first", "unit-second")
	expectRecording(t, logOf(t, "gc-exporter"))
}

// expectShared requires that the group gctools can write the history, and every user can read it.
func expectShared(t *testing.T) {
	t.Helper()
	vm.Find(t, vm.Run(t, "stat", "--format=%a %G", historyDir), `^2?775 gctools$`)
}

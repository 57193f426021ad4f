package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"example.com/gctools/pcie/sdk"
	"example.com/gctools/test/hosttree"
)

// servePod starts an exporter that is told only of the controller. The function gives a command line the same host.
func servePod(t *testing.T, pod *hosttree.Pod) (h *servedHost, beside func(line string) string) {
	h = &servedHost{Host: pod.AddHost(t.TempDir(), "host1"), stateDir: t.TempDir()}
	h.WaitForSDK()
	h.env = []string{sdk.ControllerVariable + "=" + hosttree.Controller}
	for _, tool := range []string{"gc-inventory", "gc-info", "gc-monitor"} {
		script, err := os.ReadFile(filepath.Join(h.SDK.Dir, tool+".sh"))
		must(t, err)
		h.SDK.SetTool(tool, `echo $PPID >>"${0%/*}/callers"`+"\n"+string(script))
	}
	h.serve(t)
	return h, func(line string) string {
		return fmt.Sprintf("env GC_ROOT=%s GC_SDK_BIN=%s GC_STATE_DIR=%s %s %s", h.Root, h.SDK.Dir, h.stateDir, h.env[0], line)
	}
}

func TestAnExporterOfAllPartitionsSparesCommandsTheSDK(t *testing.T) {
	t.Parallel()
	pod := hosttree.NewPod(8)
	pod.Create("alpha", 0, 4)
	pod.Create("beta", 4, 4)
	h, beside := servePod(t, pod)
	const inBeta = sdk.PartitionVariable + "=beta "

	expectLine(t, 0, beside(inBeta+"gc-info -d 0 --query address --no-headers"), `\A192.0.2.2:3\n\z`)
	expectLine(t, 0, beside(inBeta+"gc-monitor"), `Partition: beta \[active\] has 4`)
	expectLine(t, 0, beside(inBeta+"gc-info -l --all-partitions"), `^Partition: alpha$`, `^Partition: beta \[active\]$`)
	expectLine(t, 0, beside("gc-monitor --no-card-info --all-partitions"), `partition alpha`, `partition beta`)
	expectLine(t, 0, beside("gc-info --topology --all-partitions"), `^beta .* 0 +192.0.2.2:3 `)
	callers, err := os.ReadFile(filepath.Join(h.SDK.Dir, "callers"))
	must(t, err)
	if pids := slices.Compact(strings.Fields(string(callers))); !slices.Equal(pids, []string{strconv.Itoa(h.pid)}) {
		t.Errorf("the SDK was called by %v, and the exporter is %d", pids, h.pid)
	}

	// The history has all partitions, and a command in one of them sees its own.
	pod.Hold("host1", hosttree.Process{PID: 4001}, 0)
	pod.Hold("host1", hosttree.Process{PID: 4002}, 4)
	eventually(t, func() bool {
		samples, _, _ := runLine(beside("gc-monitor --from -1h -c -f id,pid"))
		return strings.Contains(samples, "0,4001,alpha") && strings.Contains(samples, "0,4002,beta")
	})
	expectLine(t, 2, beside("gc-monitor --events -d 0"), `both alpha and beta have 0`)
	expectLine(t, 0, beside(inBeta+"gc-monitor --events -d 0 --no-headers"), `\A.* attach +in beta: .*4002.*\n(\z|gc-monitor)`)
	if samples := expectLine(t, 0, beside(inBeta+"gc-monitor --from -1h -c -f id,pid"), `^0,4002$`); strings.Contains(samples, "4001") {
		t.Errorf("beta has alpha's job:\n%s", samples)
	}
	expectLine(t, 0, beside(inBeta+"gc-monitor --from -1h --all-partitions -c -f id,pid"), `^0,4001,alpha$`)
}

func TestTheDashboardFollowsPartitions(t *testing.T) {
	t.Parallel()
	pod := hosttree.NewPod(8)
	h := pod.AddHost(t.TempDir(), "host1")
	h.WaitForSDK()
	s := atPrompt(t, "gc-monitor --live --all-partitions",
		"GC_ROOT="+h.Root, "GC_SDK_BIN="+h.SDK.Dir, sdk.ControllerVariable+"="+hosttree.Controller)
	s.press("", `has no partition just now`)
	pod.Create("alpha", 0, 4)
	pod.Create("beta", 4, 4)
	s.press("", `8 IPUs in 2 partitions`, `beta +┌ ?0 `)
	s.press("jjjj\r", `IPU 0 of beta +192.0.2.2:3`)
	pod.Delete("beta")
	s.press("", `no data for 192.0.2.2:3`)
	s.press("3", `partition beta has gone`)
	s.press("q")
	s.ends()
}

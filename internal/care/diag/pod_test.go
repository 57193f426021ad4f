package diag

import (
	"slices"
	"strings"
	"testing"

	"example.com/gctools/devicemgr"
	"example.com/gctools/pcie/sdk"
	"example.com/gctools/test/hosttree"
)

// newPodBench returns a host of an IPU-POD of four IPUs. The test must make the partition p1.
func newPodBench(t *testing.T) (*hosttree.Pod, bench) {
	t.Setenv(sdk.PartitionVariable, "p1")
	pod := hosttree.NewPod(4)
	tree := pod.AddHost(t.TempDir(), "a")
	tree.WaitForSDK()
	tree.SDK.AddTestTools()
	return pod, bench{tree, t}
}

func TestNoCheckOfAnIPUPODHasAdviceForCards(t *testing.T) {
	pod, b := newPodBench(t)
	pod.Create("p1", 0, 4)
	b.Put(".dockerenv", "")
	pod.Report(0, "link width", "4")
	pod.Report(1, "firmware version", "2.0.0")
	pod.Report(1, "driver version", "N/A")
	pod.Report(3, "ipu error state", "parity")
	for _, tool := range []string{sdk.HostTrafficTool, sdk.IPUTrafficTool, sdk.SyncTool, sdk.PowerTool, "gc-reset"} {
		b.SDK.SetTool(tool, "exit 1")
	}
	report := b.full(shortLoad)
	expect(t, report.Devices[0], "neighbours=fail host-traffic=fail ipu-traffic=fail sync=fail power=fail reset=fail")

	// These need a tool that hangs or is slow, or a link that changes.
	device := *report.Devices[0].ipu
	slow := &subject{ReservedIPU: &devicemgr.ReservedIPU{Device: &device}, speeds: map[measure]speed{clockRate: {1, 100}}}
	run := &fullRun{}
	watch := newWatch(report.Devices[0].ipu)
	device.LinkWidth = new(1)
	watch.compareLinks(&device)
	report.Devices[0].add(run.timedOut("hung", "it"), run.checkSpeed("slow", slow, clockRate), watch.failures[stableLinkCheck])
	expect(t, report.Devices[0], "hung=fail slow=fail")

	checks := report.HostChecks
	for _, d := range report.Devices {
		checks = append(checks, d.Checks...)
	}
	for _, check := range checks {
		if hosttree.AdviceForCards.MatchString(check.Message+" "+check.Remedy) || strings.Contains(check.Remedy, "MACHINE") {
			t.Errorf("%+v", check)
		}
	}
}

func TestAFixedPartitionIsLoadedOnlyWhenAllOfItIsIdle(t *testing.T) {
	pod, b := newPodBench(t)
	pod.CreateFixed("p1", 0, 4)
	pod.Hold("b", hosttree.Process{PID: 4242}, 3)
	for _, d := range b.full(shortLoad).Devices {
		expect(t, d, "full=skipped overall=skipped")
	}
	touchesIPUs := func(call string) bool { return strings.Contains(call, "test") || strings.Contains(call, "gc-reset") }
	if slices.ContainsFunc(b.SDK.Calls(), touchesIPUs) {
		t.Errorf("the SDK's calls were %q", b.SDK.Calls())
	}

	pod.End("b", 4242)
	for _, d := range b.full(shortLoad).Devices {
		expect(t, d, "host-traffic=pass new-errors=pass reset=pass overall=pass")
	}
}

func TestAFailureInAFixedPartitionStopsTheOtherLoads(t *testing.T) {
	pod, b := newPodBench(t)
	pod.CreateFixed("p1", 0, 2)
	b.SDK.SetTool(sdk.PowerTool, `case "$*" in *"-d 0"*) exit 1 ;; esac; exec sleep 3600`)
	report := b.full(1000 * longLoad)
	expect(t, report.Devices[0], "power=fail reset=pass")
	expect(t, report.Devices[1], "power=skipped reset=pass overall=skipped")
}

package pcie

import (
	"testing"

	"example.com/gctools/pcie/sdk"
	"example.com/gctools/test/drivertest"
	"example.com/gctools/test/hosttree"
)

func TestPodConformance(t *testing.T) {
	drivertest.RunPod(t, func(t *testing.T) drivertest.Pod {
		pod := hosttree.NewPod(12)
		host := pod.AddHost(t.TempDir(), "this")
		pod.Create("a", 0, 8)
		pod.CreateFixed("b", 8, 4)
		tools := sdk.New(host.SDK.Dir, []string{sdk.PartitionVariable + "=a"})
		return drivertest.Pod{
			Backend:      New(Options{Root: host.Root, SDK: tools}),
			CutOffSecond: func() { pod.CutOff(1, true) },
			DeleteB:      func() { pod.Delete("b") },
			HoldFirst:    func(from string) { pod.Hold(from, hosttree.Process{PID: 4242}, 0) },
		}
	})
}

package drivertest

import (
	"fmt"
	"reflect"
	"testing"

	"example.com/gctools/driver"
)

// Pod is an idle IPU-POD under test. Its machines are 192.0.2.1 and so on. The partition "a", which is chosen, has the
// first two. The partition "b" has the third, and is not reconfigurable.
type Pod struct {
	Backend driver.Backend
	// CutOffSecond makes the second machine stop answering.
	CutOffSecond func()
	// DeleteB deletes that partition.
	DeleteB func()
	// HoldFirst makes a process of another host take the first IPU.
	HoldFirst func(host string)
}

// RunPod checks a backend on an IPU-POD. Each case gets a new one.
func RunPod(t *testing.T, newPod func(*testing.T) Pod) {
	for name, test := range map[string]func(*testing.T, Pod){
		"Inventory":   testPodInventory,
		"Fixed":       testFixedPartition,
		"Deleted":     testDeletedPartition,
		"CutOff":      testCutOff,
		"AnotherHost": testAnotherHost,
	} {
		t.Run(name, func(t *testing.T) {
			pod := newPod(t)
			t.Cleanup(func() { succeeds(t, "Close", pod.Backend.Close()) })
			test(t, pod)
		})
	}
}

func inventory(t *testing.T, backend driver.Backend) []driver.Report {
	t.Helper()
	reports, err := backend.Inventory(t.Context())
	succeeds(t, "Inventory", err)
	return reports
}

// inB returns a backend for the partition "b".
func (p Pod) inB(t *testing.T) driver.Backend {
	t.Helper()
	lister := p.Backend.(driver.PartitionLister)
	partitions, err := lister.Partitions(t.Context())
	succeeds(t, "Partitions", err)
	if len(partitions) != 2 || !partitions[0].Chosen || partitions[1].Chosen || len(partitions[1].IPUs) != 4 {
		t.Fatalf("the partitions are %+v", partitions)
	}
	backend := lister.In(partitions[1])
	t.Cleanup(func() { succeeds(t, "Close", backend.Close()) })
	return backend
}

func (p Pod) usageOfFirst(t *testing.T) driver.Usage {
	t.Helper()
	return fixture{backend: p.Backend}.usage(t, "192.0.2.1:3")
}

func testPodInventory(t *testing.T, p Pod) {
	onBus, err := p.Backend.List(t.Context())
	succeeds(t, "List", err)
	reports := inventory(t, p.Backend)
	if len(onBus) > 0 || len(reports) != 8 {
		t.Fatalf("%d IPUs are on the bus, and %d in the inventory", len(onBus), len(reports))
	}
	for id, r := range reports {
		address := driver.Address(fmt.Sprintf("192.0.2.%d:%d", id/4+1, 3-id%4))
		if d := r.Device; r.ID != id || d.Address != address || d.Partition != "a" || d.Arch != "ipu2" || d.InFixedPartition() {
			t.Errorf("IPU %d is %+v", id, r)
		}
		if r.Reading.ClockHertz == nil || r.Reading.BoardWatts != nil || r.Reading.Missing[driver.BoardWatts] == "" {
			t.Errorf("an idle IPU reads %+v", r.Reading)
		}
	}
}

func testFixedPartition(t *testing.T, p Pod) {
	b := p.inB(t)
	first := inventory(t, b)[0]
	if first.ID != 0 || first.Device.Address != "192.0.2.3:3" || !first.Device.InFixedPartition() {
		t.Errorf("its first IPU is %+v", first)
	}
	groups := b.(driver.GroupLister).ListedGroups()
	if !reflect.DeepEqual(groups, []driver.Group{{ID: 4, Members: []int{0, 1, 2, 3}}}) {
		t.Errorf("its groups are %v", groups)
	}
	reset, err := b.PlanReset(first.Device, driver.ResetOptions{})
	succeeds(t, "PlanReset", err)
	if !reset.WholePartition {
		t.Error("a reset does not reach the whole partition")
	}
}

func testDeletedPartition(t *testing.T, p Pod) {
	b := p.inB(t)
	p.DeleteB()
	_, err := b.Inventory(t.Context())
	failsWith(t, "Inventory", err, driver.ErrEmptyList)
}

func testCutOff(t *testing.T, p Pod) {
	p.CutOffSecond()
	reports := inventory(t, p.Backend)
	if len(reports) != 8 {
		t.Fatalf("got %d reports", len(reports))
	}
	for _, r := range reports {
		if r.Unreachable != (r.ID >= 4) || r.Device.Partition != "a" {
			t.Errorf("got %+v", r)
		}
	}
}

func testAnotherHost(t *testing.T, p Pod) {
	inventory(t, p.Backend)
	p.HoldFirst("other")
	if usage := p.usageOfFirst(t); usage.Use != driver.Idle {
		t.Errorf("before the next inventory, the usage is %+v", usage)
	}
	first := inventory(t, p.Backend)[0]
	usage := p.usageOfFirst(t)
	if usage.Use != driver.Busy || usage.AttachedFrom != "other" || !usage.Holders[0].Foreign || first.Process != nil {
		t.Fatalf("the usage is %+v, and the report %+v", usage, first)
	}
	if first.Reading.BoardWatts == nil {
		t.Errorf("a busy IPU reads %+v", first.Reading)
	}
	failsWith(t, "Signal", p.Backend.Signal(usage.Holders[0], 0), driver.ErrUnsupported)
}

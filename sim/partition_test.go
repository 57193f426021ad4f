package sim

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"example.com/gctools/driver"
	"example.com/gctools/test/drivertest"
)

func openPod(t *testing.T, dir string) *Backend {
	t.Helper()
	partitions := []Partition{{Name: "a", IPUs: 8}, {Name: "b", IPUs: 4, Reconfigurable: new(false)}}
	backend, err := Open(Host{Machines: 4, Partitions: partitions}, dir)
	check(t, err)
	return backend
}

func TestPodConformance(t *testing.T) {
	drivertest.RunPod(t, func(t *testing.T) drivertest.Pod {
		dir := t.TempDir()
		control := openPod(t, dir)
		return drivertest.Pod{
			Backend:      openPod(t, dir),
			CutOffSecond: func() { check(t, control.SetCutOff("192.0.2.2", true)) },
			DeleteB:      func() { check(t, control.DeletePartition(t.Context(), "b")) },
			HoldFirst: func(host string) {
				check(t, control.AttachFrom(host))
				attachment, err := control.Attach(t.Context(), "192.0.2.1:3")
				check(t, err)
				t.Cleanup(func() { attachment.Close() })
			},
		}
	})
}

func TestAHolderThatHasEndedLeavesTheUseUnknownUntilTheNextInventory(t *testing.T) {
	b := openPod(t, t.TempDir())
	const address = "192.0.2.1:3"
	attachment, err := b.Attach(t.Context(), address)
	check(t, err)
	_, err = b.Inventory(t.Context())
	check(t, err)
	if usage := b.reportedUsage(t.Context())[address]; usage.Use != driver.Busy || usage.Holders[0].Foreign {
		t.Errorf("while it is held: %+v", usage)
	}
	check(t, attachment.Close())
	if usage := b.reportedUsage(t.Context())[address]; usage.Use != driver.Unknown || !usage.HolderEnded {
		t.Errorf("afterwards: %+v", usage)
	}
}

func TestOnlyTheChosenPartitionCanBeAttached(t *testing.T) {
	if _, err := openPod(t, t.TempDir()).Attach(t.Context(), "192.0.2.3:3"); !errors.Is(err, driver.ErrLost) {
		t.Errorf("got %v", err)
	}
}

func TestPartitionsMadeAtOnceDoNotOverlap(t *testing.T) {
	dir := t.TempDir()
	var rivals sync.WaitGroup
	for i := range 8 {
		backend := openPod(t, dir)
		rivals.Go(func() {
			if err := backend.CreatePartition(Partition{Name: fmt.Sprint(i), IPUs: 1}); err != nil && !errors.Is(err, ErrNoRoom) {
				t.Error(err)
			}
		})
	}
	rivals.Wait()
	partitions, err := openPod(t, dir).Partitions(t.Context())
	check(t, err)
	taken := map[driver.Address]bool{}
	for _, partition := range partitions {
		for _, address := range partition.IPUs {
			taken[address] = true
		}
	}
	if len(partitions) != 6 || len(taken) != 16 {
		t.Errorf("got %v", partitions)
	}
}

func TestPartitionsThatDoNotFitTheHostAreAnError(t *testing.T) {
	dir := t.TempDir()
	for _, content := range []string{`[{"name": "main", "first": 4, "size": 4}]`, `[{"name"`} {
		check(t, os.WriteFile(filepath.Join(dir, partitionsFile), []byte(content), 0o600))
		if _, err := open(t, "pod4", dir).Inventory(t.Context()); err == nil || !strings.Contains(err.Error(), "remove it") {
			t.Errorf("%s: got %v", content, err)
		}
	}
}

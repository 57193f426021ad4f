package jobexec

import (
	"errors"
	"testing"

	"example.com/gctools/driver"
	"example.com/gctools/internal/host"
	"example.com/gctools/test/hosttree"
)

// The IPU is only degraded, so a waiter takes it to be available until a repair has drained it.
func TestAWaiterAndARepairNeverBothTakeAnIPU(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	tree := hosttree.Write(t.TempDir(), hosttree.Options{IPUs: 1})
	tree.WaitForSDK()
	tree.Put("run/lock/.keep", "")
	tree.IPUs[0].SetAtRootPort("aer_dev_fatal", "TOTAL_ERR_FATAL 1")
	h, err := host.Open(host.Options{Root: tree.Root, SDKBin: tree.SDK.Dir})
	check(err)
	defer h.Close()
	watcher := h.Watch(t.Context())
	defer watcher.Close()
	before, err := watcher.Snapshot(t.Context())
	check(err)
	ipu := &before.Devices[0]
	claims := Claims{QueueOf(h)}
	waiter := Waiter{Host: Host{Watcher: watcher}, Queue: claims.Queue, IPUs: 1, Note: t.Errorf}
	defer waiter.Leave()
	waiter.join()
	takes := func() bool {
		ahead, claimed := waiter.claim(before, false)
		return claimed && waiter.confirm(t.Context(), before, ahead)
	}

	if !takes() || !errors.Is(claims.CheckNotGiven(t.Context(), ipu), driver.ErrBusy) {
		t.Error("a waiter that came first has no claim that a repair sees")
	}
	key := h.Manager.CardsOf(&before.Host).At(ipu.Address).Key
	check(h.Manager.Cards().HoldForRepair(key, "a repair"))
	if takes() {
		t.Error("a waiter took an IPU that was drained after its snapshot")
	}
	check(claims.CheckNotGiven(t.Context(), ipu))
}

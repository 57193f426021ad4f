package devicemgr_test

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
	"unsafe"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/pcie"
	"example.com/gctools/sim"
	"example.com/gctools/test/hosttree"
)

func TestAnyFreeDeviceSkipsTheFailedAndPrefersTheWell(t *testing.T) {
	backend, manager := onSim(t, "c600x8")
	host := must(manager.Survey(t.Context()))
	if err := errors.Join(
		backend.SetFault(host.Devices[0].Address, sim.Wedged), backend.SetFault(host.Devices[2].Address, sim.Narrow),
	); err != nil {
		t.Fatal(err)
	}
	for _, want := range [][]int{{4, 5}, {6, 7}, {2, 3}} {
		lease := must(manager.Attach(t.Context(), devicemgr.Request{IPUs: 2}))
		defer lease.Close()
		if got := idsOf(lease.Devices); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
	_, err := manager.Attach(t.Context(), devicemgr.Request{IPUs: 2})
	if !errors.Is(err, driver.ErrBusy) || !strings.Contains(err.Error(), "IPU 0 (0000:10:00.0) has failed") ||
		!strings.Contains(err.Error(), "IPU 7 (0000:17:00.0) is busy: held by ") {
		t.Errorf("with none left: %v", err)
	}
	for _, request := range []devicemgr.Request{{IPUs: 3}, {Arch: "ipu1"}, {Devices: "99"}} {
		if _, err := manager.Attach(t.Context(), request); !errors.Is(err, devicemgr.ErrNoDevice) {
			t.Errorf("%+v: %v", request, err)
		}
	}
}

func TestAGroupIsAllOrNothingAndHeldNodesAreNotOpened(t *testing.T) {
	tree := hosttree.Write(t.TempDir(), hosttree.Options{Simple: true, IPUs: 4})
	tree.IPUs[0].Hold(hosttree.Process{PID: 42})
	var opened []*os.File
	backend := pcie.New(pcie.Options{Root: tree.Root, Kernel: func(node *os.File, _ uint, _ unsafe.Pointer) error {
		opened = append(opened, node)
		if node.Name() == tree.Root+tree.IPUs[3].Node {
			return syscall.EBUSY // a holder that nobody can see
		}
		return nil
	}})
	manager := devicemgr.New(backend, devicemgr.Options{})

	_, err := manager.Attach(t.Context(), devicemgr.Request{Devices: "4"})
	if !errors.Is(err, driver.ErrBusy) || !strings.Contains(err.Error(), "python3 (pid 42, user ml)") || len(opened) > 0 {
		t.Errorf("got %v after %d calls", err, len(opened))
	}
	_, err = manager.Attach(t.Context(), devicemgr.Request{Devices: "5"})
	if !errors.Is(err, driver.ErrBusy) || len(opened) == 0 {
		t.Errorf("got %v after %d calls", err, len(opened))
	}
	for _, node := range opened {
		if !errors.Is(node.Close(), os.ErrClosed) {
			t.Errorf("%s stayed attached", node.Name())
		}
	}
}

func TestWaiting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, manager := onSim(t, "c600x1")
		first := must(manager.Attach(t.Context(), devicemgr.Request{}))
		if _, err := manager.Attach(t.Context(), devicemgr.Request{Wait: 20 * time.Second}); !errors.Is(err, driver.ErrBusy) {
			t.Errorf("after the wait: %v", err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		if _, err := manager.Attach(ctx, devicemgr.Request{Wait: time.Hour, OnWait: func(error) { cancel() }}); !errors.Is(err, context.Canceled) {
			t.Errorf("when cancelled: %v", err)
		}
		second, err := manager.Attach(t.Context(), devicemgr.Request{Wait: time.Hour, OnWait: func(error) { first.Close() }})
		if err != nil {
			t.Fatalf("once it was freed: %v", err)
		}
		second.Close()
	})
}

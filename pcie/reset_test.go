package pcie

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"unsafe"

	"example.com/gctools/driver"
	"example.com/gctools/pcie/sdk"
	"example.com/gctools/test/hosttree"
)

// c600Driver plays the driver's part in a reset. The numbers are written out again, so that a slip in ours shows.
type c600Driver struct {
	calls   []string
	reply   uint32
	failing uint
}

func (d *c600Driver) ioctl(_ *os.File, request uint, argument unsafe.Pointer) error {
	call := fmt.Sprintf("%X", request)
	switch {
	case argument == nil:
	case request == 0xC008ED1F:
		messages := (*[2]*[5]uint32)(argument)
		call += fmt.Sprintf("%X", *messages[0])
		messages[1][0] = d.reply
	default:
		call += fmt.Sprint(*(*[2]uint32)(argument))
	}
	d.calls = append(d.calls, call)
	if request == d.failing {
		return syscall.EBUSY // which here must not pass for a card that was left untouched
	}
	return nil
}

func TestC600Sequence(t *testing.T) {
	const (
		attach  = "C008ED0A C008ED0E "
		mailbox = "C008ED1F[4078020E 0 0 0 0]"
		whole   = attach + "ED22 " + mailbox + " ED23 ED24 4004ED2D 4008ED2F[0 0]"
	)
	for _, c := range []struct {
		kernel       c600Driver
		calls, error string
	}{
		{c600Driver{reply: 0x40780123}, whole, ""},
		{c600Driver{reply: 0x40790000}, attach + "ED22 " + mailbox + " ED23", "answered the reset with 0x40790000"},
		{c600Driver{failing: 0xED22}, attach + "ED22 ED23", "stop monitoring"},
		{c600Driver{failing: 0xC008ED1F}, attach + "ED22 " + mailbox + " ED23", "mailbox"},
		{c600Driver{reply: 0x40780000, failing: 0xED23}, attach + "ED22 " + mailbox + " ED23", "start monitoring"},
		{c600Driver{reply: 0x40780000, failing: 0xED24}, attach + "ED22 " + mailbox + " ED23 ED24", "accumulate errors"},
		{c600Driver{reply: 0x40780000, failing: 0x4008ED2F}, whole, "secondary id"},
	} {
		host := hosttree.Write(t.TempDir(), hosttree.Options{IPUs: 1})
		backend := New(Options{Root: host.Root, Kernel: c.kernel.ioctl})
		device := must(backend.List(t.Context()))[0]
		reset := must(backend.PlanReset(device, driver.ResetOptions{Method: driver.MethodC600}))
		attached := must(backend.Attach(t.Context(), device.Address))
		err := reset.Run(t.Context(), attached)
		if (err == nil) != (c.error == "") || !strings.Contains(fmt.Sprint(err), c.error) || errors.Is(err, driver.ErrBusy) {
			t.Errorf("got %v, want %q", err, c.error)
		}
		if got := strings.Join(c.kernel.calls, " "); got != c.calls {
			t.Errorf("the calls were %s, want %s", got, c.calls)
		}
		if err := attached.Close(); err != nil {
			t.Errorf("the attachment was not held throughout: %v", err)
		}
	}
}

func TestC600IsRefusedOnAnythingElse(t *testing.T) {
	host, backend := newHost(t, hosttree.Options{IPUs: 1})
	for _, device := range []driver.Device{
		{PCIDevice: "0x0001"}, {PCIDevice: "0x0002"}, {PCIDevice: "0x0003"}, {PCIDevice: "0x0001", Board: "C600"},
		{Board: "C2"}, {Board: "M2000"}, {Board: "C700"}, {Arch: "ipu1"}, {Address: "192.0.2.1:0"},
	} {
		if device.Address == "" {
			device.Address = host.IPUs[0].Address
		}
		if _, err := backend.PlanReset(device, driver.ResetOptions{Method: driver.MethodC600}); !errors.Is(err, driver.ErrUnsupported) {
			t.Errorf("%+v: %v", device, err)
		}
	}
}

func TestKernelReset(t *testing.T) {
	host, backend := newHost(t, hosttree.Options{IPUs: 2})
	options := driver.ResetOptions{Method: driver.MethodPCI}
	reset := must(backend.PlanReset(driver.Device{Address: host.IPUs[1].Address}, options))
	written := func(id int) string { return strings.TrimSpace(string(must(os.ReadFile(host.IPUs[id].Dir + "/reset")))) }
	if written(1) != "" {
		t.Error("planning reset it")
	}
	if err := reset.Run(t.Context(), nil); err != nil || written(0) != "" || written(1) != "1" {
		t.Errorf("wrote %q and %q: %v", written(0), written(1), err)
	}

	if err := os.Remove(host.IPUs[1].Dir + "/reset"); err != nil {
		t.Fatal(err)
	}
	_, planErr := backend.PlanReset(driver.Device{Address: host.IPUs[1].Address}, options)
	if err := reset.Run(t.Context(), nil); !errors.Is(planErr, driver.ErrUnsupported) || !errors.Is(err, driver.ErrUnsupported) {
		t.Errorf("without a reset file: %v, and %v", planErr, err)
	}
}

// noteClosing is an attachment that adds its closing to the SDK's calls.
type noteClosing struct {
	driver.Attachment
	tools *hosttree.SDK
	when  *[]string
}

func (a noteClosing) Close() error {
	*a.when = a.tools.Calls()
	return nil
}

func TestSDKResetTakesTheIDOfTheMoment(t *testing.T) {
	host := hosttree.Write(t.TempDir(), hosttree.Options{IPUs: 3})
	inventory := host.Inventory()
	tools := hosttree.WriteSDK(t.TempDir(), inventory)
	backend := New(Options{Root: host.Root, SDK: sdk.New(tools.Dir, nil)})
	device := must(backend.Inventory(t.Context()))[2].Device
	reset := must(backend.PlanReset(device, driver.ResetOptions{Parity: true, Memory: true}))

	inventory[1]["id"] = "0"
	inventory[2]["id"] = "1"
	tools.SetDevices(inventory[1:])
	var beforeDetach []string
	if err := reset.Run(t.Context(), noteClosing{nil, tools, &beforeDetach}); err != nil {
		t.Fatal(err)
	}
	want := []string{"gc-inventory -j", "gc-inventory -j", "gc-reset -d 1 -p -m"}
	if !slices.Equal(tools.Calls(), want) || !slices.Equal(beforeDetach, want[:2]) {
		t.Errorf("the calls were %q, and %q before detaching", tools.Calls(), beforeDetach)
	}

	must(backend.List(t.Context()))
	host.IPUs[2].Hold(hosttree.Process{PID: 5_000_000})
	if err := reset.Run(t.Context(), nil); !errors.Is(err, driver.ErrBusy) {
		t.Errorf("unattached, and taken at the last moment: %v", err)
	}
	tools.SetDevices(inventory[1:2])
	if err := reset.Run(t.Context(), nil); !errors.Is(err, driver.ErrUnsupported) {
		t.Errorf("gone from the SDK: %v", err)
	}
	if calls := strings.Join(tools.Calls(), "\n"); strings.Count(calls, "gc-reset") != 1 {
		t.Errorf("the tool ran regardless: %s", calls)
	}
}

func TestSDKResetIsNeverOurselves(t *testing.T) {
	dir := t.TempDir()
	if err := os.Symlink(must(os.Executable()), filepath.Join(dir, "gc-reset")); err != nil {
		t.Fatal(err)
	}
	backend := New(Options{Root: t.TempDir(), SDK: sdk.New(dir, nil)})
	if _, err := backend.PlanReset(driver.Device{Address: "0000:20:00.0"}, driver.ResetOptions{}); !errors.Is(err, driver.ErrUnsupported) {
		t.Errorf("got %v", err)
	}
}

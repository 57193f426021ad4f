package pcie

import (
	"os"
	"slices"
	"testing"

	"example.com/gctools/driver"
	"example.com/gctools/pcie/sdk"
	"example.com/gctools/test/hosttree"
)

func TestWhoMayReset(t *testing.T) {
	host, backend := newHost(t, hosttree.Options{IPUs: 1})
	ipu := host.IPUs[0]
	const stranger = 54321
	for _, c := range []struct {
		mode     os.FileMode
		uid, gid int
		want     bool
	}{
		{0o600, 0, stranger, true},
		{0o600, os.Getuid(), stranger, true},
		{0o660, stranger, os.Getgid(), true},
		{0o640, stranger, os.Getgid(), false},
		{0o664, stranger, stranger, false},
		{0o666, stranger, stranger, true},
	} {
		if err := os.Chmod(host.Root+ipu.Node, c.mode); err != nil {
			t.Fatal(err)
		}
		if got := backend.MayReset(ipu.Address, c.uid, c.gid); got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}

func TestCardsThatTheSDKHasMissed(t *testing.T) {
	removeNode := func(host *hosttree.Host, ipu *hosttree.IPU) { _ = os.Remove(host.Root + ipu.Node) }
	for name, c := range map[string]struct {
		change func(*hosttree.Host, *hosttree.IPU)
		missed bool
	}{
		"with access":     {func(*hosttree.Host, *hosttree.IPU) {}, true},
		"no driver":       {func(_ *hosttree.Host, ipu *hosttree.IPU) { ipu.Bind("") }, false},
		"virtual machine": {func(_ *hosttree.Host, ipu *hosttree.IPU) { ipu.Bind("vfio-pci") }, false},
		"no node":         {removeNode, false},
		"a spare node":    {func(_ *hosttree.Host, ipu *hosttree.IPU) { ipu.Set("file_name", "") }, true},
		"no spare node": {func(host *hosttree.Host, ipu *hosttree.IPU) {
			ipu.Set("file_name", "")
			removeNode(host, ipu)
		}, false},
	} {
		host := hosttree.Write(t.TempDir(), hosttree.Options{IPUs: 3})
		host.IPUs[1].SetListed(false)
		c.change(host, host.IPUs[1])
		backend := New(Options{Root: host.Root, SDK: sdk.New(host.SDK.Dir, nil)})
		must(backend.List(t.Context()))
		var want []driver.Address
		if c.missed {
			want = append(want, host.IPUs[1].Address)
		}
		if got := backend.MissedBySDK(must(backend.Inventory(t.Context()))); !slices.Equal(got, want) {
			t.Errorf("%s: the SDK has missed %v, want %v", name, got, want)
		}
	}
}

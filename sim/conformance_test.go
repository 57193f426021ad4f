package sim

import (
	"os"
	"testing"

	"example.com/gctools/driver"
	"example.com/gctools/test/drivertest"
)

func TestConformance(t *testing.T) {
	drivertest.Run(t, func(t *testing.T) drivertest.Host {
		dir := t.TempDir()
		control := open(t, "c2x2", dir)
		return drivertest.Host{
			Open:    func() driver.Backend { return open(t, "c2x2", dir) },
			Lose:    func(address driver.Address) { check(t, control.SetFault(address, Lost)) },
			Restore: func(address driver.Address) { check(t, control.ClearFaults(address)) },
		}
	})
}

func open(t *testing.T, name, dir string) *Backend {
	t.Helper()
	host, err := LoadHost(name)
	check(t, err)
	backend, err := Open(host, dir)
	check(t, err)
	return backend
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAHolderThatCannotBeReadIsNotIdle(t *testing.T) {
	backend := open(t, "c600x1", t.TempDir())
	u := backend.units[0]
	attachment, err := backend.Attach(t.Context(), u.Address)
	check(t, err)
	defer attachment.Close()
	check(t, os.Truncate(backend.file(u, holderFile), 0))
	if usage := backend.usage(t.Context(), u); usage.Use != driver.Unknown {
		t.Errorf("got %+v", usage)
	}
}

func TestACardIsOnOneNUMANode(t *testing.T) {
	for _, preset := range []string{"c2x1", "c2x3", "c2x8"} {
		for _, u := range open(t, preset, t.TempDir()).units {
			if *u.NUMANode != *u.board[0].NUMANode {
				t.Errorf("%s: IPU %d is on node %d, and its card on %d", preset, u.id, *u.NUMANode, *u.board[0].NUMANode)
			}
		}
	}
}

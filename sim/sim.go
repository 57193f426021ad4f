// Package sim is the simulated backend. Any number of processes share one simulated host through a folder, with
// no daemon: attaching is a file lock, and every reading is a function of the last stored change and the time.
package sim

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"example.com/gctools/driver"
)

// Backend is a simulated host. It implements driver.Backend.
type Backend struct {
	host      Host
	dir       string
	private   string // the folder above dir, if that is the default one
	units     []*unit
	byAddress map[driver.Address]*unit
}

// Open joins the simulated host whose state is in dir. If dir is "", it is one of this user's own for this host.
func Open(host Host, dir string) (*Backend, error) {
	if _, err := host.check(); err != nil {
		return nil, err
	}
	b := &Backend{host: host, dir: dir, byAddress: map[driver.Address]*unit{}}
	if dir == "" {
		b.private = filepath.Join(os.TempDir(), fmt.Sprintf("gctools-sim-%d", os.Getuid()))
		b.dir = filepath.Join(b.private, cmp.Or(host.key, "host"))
	}
	b.units = layOut(&b.host)
	for _, u := range b.units {
		b.byAddress[u.Address] = u
	}
	return b, b.checkPrivate()
}

// Describe names the backend "sim".
func (*Backend) Describe() driver.Description {
	return driver.Description{Name: "sim", Simulated: true, RunsPrograms: true}
}

// Dir returns the state folder, which need not exist yet.
func (b *Backend) Dir() string { return b.dir }

// Close does nothing; attachments are closed one by one.
func (*Backend) Close() error { return nil }

// List returns every device, lost ones too.
func (b *Backend) List(context.Context) ([]driver.Device, error) {
	devices := make([]driver.Device, len(b.units))
	for i, u := range b.units {
		devices[i] = u.Device
	}
	return devices, nil
}

// Read computes a device's readings. On a hung device it returns only when the context ends.
func (b *Backend) Read(ctx context.Context, address driver.Address) (driver.Reading, error) {
	u, err := b.unit(address)
	if err != nil {
		return driver.Reading{}, err
	}
	now := time.Now()
	board := make([]state, len(u.board))
	for i, other := range u.board {
		board[i], err = b.load(other, now)
		if err != nil && other == u {
			return driver.Reading{}, err
		}
	}
	switch s := &board[*u.BoardIndex]; {
	case s.has(Lost):
		return driver.Reading{}, errSilent
	case s.has(Hang):
		<-ctx.Done()
		return driver.Reading{}, ctx.Err()
	}
	return u.read(board, b.host.ambient(), now), nil
}

// Inventory fails with driver.ErrUnsupported: the simulator never runs an SDK.
func (*Backend) Inventory(context.Context) ([]driver.Report, error) {
	return nil, fmt.Errorf("%w: the simulator has no SDK", driver.ErrUnsupported)
}

var errSilent = fmt.Errorf("%w: it does not answer on the PCI bus", driver.ErrLost)

func (b *Backend) unit(address driver.Address) (*unit, error) {
	if u := b.byAddress[address]; u != nil {
		return u, nil
	}
	return nil, fmt.Errorf("%w: the simulated host has no %s", driver.ErrLost, address)
}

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

// Backend is a simulated host. It implements driver.Backend, and for an IPU-POD also driver.PartitionLister and
// driver.GroupLister.
type Backend struct {
	host      Host
	dir       string
	private   string // the folder above dir, if that is the default one
	units     []*unit
	byAddress map[driver.Address]*unit

	// These are for an IPU-POD.
	chosen        string // the partition
	answer        *lastAnswer
	alwaysAnswers bool
	attachesFrom  string // another host's name, or ""
}

// Open joins the simulated host whose state is in dir. If dir is "", it is one of this user's own for this host.
func Open(host Host, dir string) (*Backend, error) {
	if _, err := host.check(); err != nil {
		return nil, err
	}
	b := &Backend{host: host, dir: dir, byAddress: map[driver.Address]*unit{}, answer: &lastAnswer{}}
	if dir == "" {
		b.private = filepath.Join(os.TempDir(), fmt.Sprintf("gctools-sim-%d", os.Getuid()))
		b.dir = filepath.Join(b.private, cmp.Or(host.key, "host"))
	}
	b.units = layOut(&b.host)
	for _, u := range b.units {
		b.byAddress[u.Address] = u
	}
	if partitions, _ := b.loadPartitions(); len(partitions) > 0 { // Inventory reports any error.
		b.chosen = partitions[0].Name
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

// List returns every card's IPUs, lost ones too. A host of an IPU-POD has none on its bus.
func (b *Backend) List(context.Context) ([]driver.Device, error) {
	if b.IsPod() {
		return nil, nil
	}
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
	board, err := b.loadBoard(u, now)
	if err != nil {
		return driver.Reading{}, err
	}
	switch s := &board[*u.BoardIndex]; {
	case s.has(Lost):
		return driver.Reading{}, u.silence()
	case s.has(Hang):
		<-ctx.Done()
		return driver.Reading{}, ctx.Err()
	}
	return u.read(board, b.host.ambient(), now), nil
}

// loadBoard returns the state of each IPU of a device's board. Only the device's own must be readable.
func (b *Backend) loadBoard(u *unit, now time.Time) ([]state, error) {
	board := make([]state, len(u.board))
	for i, other := range u.board {
		var err error
		board[i], err = b.load(other, now)
		if err != nil && other == u {
			return nil, err
		}
	}
	return board, nil
}

// silence returns the error of a device that is lost.
func (u *unit) silence() error {
	if u.Address.Remote() {
		return fmt.Errorf("%w: it does not answer over the network", driver.ErrLost)
	}
	return fmt.Errorf("%w: it does not answer on the PCI bus", driver.ErrLost)
}

func (b *Backend) unit(address driver.Address) (*unit, error) {
	if u := b.byAddress[address]; u != nil {
		return u, nil
	}
	return nil, fmt.Errorf("%w: the simulated host has no %s", driver.ErrLost, address)
}

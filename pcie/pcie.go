// Package pcie is the Linux backend. It finds cards in sysfs, their holders in /proc, and takes from the
// vendor's SDK, where there is one, what the kernel does not say. Only Attach opens a device node.
package pcie

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"example.com/gctools/driver"
	"example.com/gctools/internal/holders"
	"example.com/gctools/pcie/sdk"
)

// Options say where the backend looks. The zero value is this host, without an SDK.
type Options struct {
	// Root is the folder that holds sys, proc, dev and etc.
	Root string
	// SDK runs the vendor's tools.
	SDK *sdk.Tools
	// ListOnly is for a caller that wants only a list of the IPUs. It is spared the wait for the SDK's gc-monitor,
	// so no IPU of an IPU-POD is known to be idle.
	ListOnly bool
	// StatusPeriod is how long a card's driver, links and error counters may be reused before they are read again. They
	// cost twice as much as its sensors, and rarely change. The sensors, and whether the card answers, are always read.
	StatusPeriod time.Duration
	// Kernel replaces the ioctl system call, in tests.
	Kernel Kernel
}

// Backend is a Linux host's IPUs. It implements driver.Backend.
type Backend struct {
	root         string
	sdk          *sdk.Tools
	lister       *sdk.Tools        // the same, for a call beside another
	asked        *driver.Partition // the one that In has made it for, or nil
	listOnly     bool
	statusPeriod time.Duration
	kernel       Kernel
	finder       *holders.Finder
	bus          busCache

	reserving sync.Once

	mu        sync.Mutex
	listed    map[driver.Address]string // by the last List, with their nodes
	monitors  map[driver.Address]*monitor
	claims    map[driver.Address]claim // by the last Inventory; nil if that failed
	use       useHistory
	partition partitionState
}

// New touches nothing yet, so it succeeds on a host whose driver is still to be loaded.
func New(options Options) *Backend {
	root := "/"
	if options.Root != "" {
		root, _ = filepath.Abs(options.Root) // fails only without a working directory, and then so do all reads
	}
	if options.Kernel == nil {
		options.Kernel = systemKernel
	}
	b := &Backend{
		root:         root,
		sdk:          options.SDK,
		listOnly:     options.ListOnly,
		statusPeriod: options.StatusPeriod,
		kernel:       options.Kernel,
		finder:       holders.NewFinder(root),
		monitors:     map[driver.Address]*monitor{},
	}
	if b.sdk != nil {
		b.lister = b.sdk.With()
	}
	return b
}

// Describe names the backend "pcie".
func (*Backend) Describe() driver.Description { return driver.Description{Name: "pcie"} }

// Read returns a card's link, error counters and hwmon sensors.
func (b *Backend) Read(_ context.Context, address driver.Address) (driver.Reading, error) {
	m, err := b.monitorOf(address)
	if err != nil {
		return driver.Reading{}, err
	}
	return m.read(b.statusPeriod)
}

func (b *Backend) monitorOf(address driver.Address) (*monitor, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.monitors[address] == nil {
		if parsed, ok := driver.ParseAddress(string(address)); !ok || parsed != address {
			return nil, fmt.Errorf("%w: %q is not a PCI address", driver.ErrLost, address)
		}
		b.monitors[address] = b.newMonitor(address)
	}
	return b.monitors[address], nil
}

// Close releases the files that the backend keeps open, except those of a Read that hangs.
func (b *Backend) Close() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, m := range b.monitors {
		if m.mu.TryLock() {
			m.forget()
			m.mu.Unlock()
		}
	}
	b.finder.Close()
	return nil
}

func (b *Backend) path(name string) string { return filepath.Join(b.root, name) }

func (b *Backend) deviceDir(address driver.Address) string {
	return b.path(devicesDir) + "/" + string(address)
}

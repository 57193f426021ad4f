// Package capture saves what the Linux backend reads of a host, for a bug report, and plays it back.
// The format and what is kept out of it are in docs/formats.md.
package capture

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"syscall"

	"example.com/gctools/driver"
	"example.com/gctools/internal/userfile"
	"example.com/gctools/pcie"
	"example.com/gctools/pcie/sdk"
)

// RecordName is the file that makes a folder a capture.
const RecordName = "gctools-capture.json"

const (
	version       = 1
	maxRecordSize = 16 << 20
)

// A record is the part of a capture that is not a copy of sysfs.
type record struct {
	Version  int               `json:"version"`
	Software map[string]string `json:"software"` // versions, for whoever reads the report
	Setup

	inventory
	Pod *podRecord `json:"ipu_pod,omitempty"`

	Usage   map[driver.Address]driver.Usage `json:"usage"`
	Hung    []driver.Address                `json:"hung,omitempty"`
	SDKLost []driver.Address                `json:"sdk_lost,omitempty"`

	// CardsIncomplete means that some of the cards' record was damaged, or could not be read.
	CardsIncomplete bool `json:"cards_incomplete,omitempty"`
}

// An inventory is one answer of gc-inventory. Of its error, only the kind is kept.
type inventory struct {
	Inventory          []sdk.Attributes `json:"inventory"` // nil without an SDK
	SDKFailed          bool             `json:"sdk_failed,omitempty"`
	NotActive          bool             `json:"partition_not_active,omitempty"`
	UnreachableMachine string           `json:"unreachable_machine,omitempty"`
}

// failure returns what stands for the SDK's error, or nil.
func (i *inventory) failure() error {
	const failed = "the SDK failed on the captured host"
	switch {
	case i.NotActive:
		return errors.New(failed + ": partition is not ACTIVE")
	case i.UnreachableMachine != "":
		return &driver.MachineError{Machine: driver.Printable(i.UnreachableMachine), Err: errors.New(failed)}
	case i.SDKFailed:
		return errors.New(failed)
	}
	return nil
}

// Setup is what the host's settings told the manager.
type Setup struct {
	Expect          int              `json:"expect,omitempty"`
	ExpectAddresses []driver.Address `json:"expect_addresses,omitempty"`
	Order           []driver.Address `json:"order,omitempty"`
	HotCelsius      float64          `json:"hot_celsius,omitempty"`

	DrainAfterFailures *int     `json:"drain_after_failures,omitempty"`
	FailureDays        *float64 `json:"failure_days,omitempty"`
}

// Backend is a captured host. It reads the copy of sysfs with the real backend, and runs and changes nothing.
type Backend struct {
	sysfs  *pcie.Backend
	record record
	// partition is the one of an IPU-POD that it shows. It is empty if none was listed.
	partition partitionRecord
}

// Open returns the capture that was unpacked in root, or nil if root holds none.
func Open(root string) (*Backend, error) {
	path := filepath.Join(root, RecordName)
	text, err := userfile.Read(path, maxRecordSize)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	b := &Backend{sysfs: pcie.New(pcie.Options{Root: root})}
	if err := json.Unmarshal(text, &b.record); err != nil {
		return nil, userfile.Errorf(path, 0, "not as gc-info --capture wrote it: %w", err)
	}
	if b.record.Version != version {
		return nil, userfile.Errorf(path, 0, "version %d is not one that this gctools reads (%d)", b.record.Version, version)
	}
	addresses := slices.Concat(b.record.ExpectAddresses, b.record.Order)
	if pod := b.record.Pod; pod != nil {
		b.partition = pod.Chosen
		addresses = append(addresses, pod.addresses()...)
	}
	for _, address := range addresses {
		if parsed, ok := driver.ParseAddress(driver.Printable(string(address))); !ok || parsed != address {
			return nil, userfile.Errorf(path, 0, "%q is not an address", address)
		}
	}
	return b, nil
}

// Setup returns the captured host's settings.
func (b *Backend) Setup() Setup { return b.record.Setup }

// Describe gives the description of the Linux backend.
func (b *Backend) Describe() driver.Description { return b.sysfs.Describe() }

// Close releases the backend's files.
func (b *Backend) Close() error { return b.sysfs.Close() }

// List reads the copy of sysfs. A capture has no nodes, which says nothing about the captured host's.
func (b *Backend) List(ctx context.Context) ([]driver.Device, error) {
	devices, err := b.sysfs.List(ctx)
	for i := range devices {
		devices[i].Accessible = nil
	}
	return devices, err
}

// Read reads the copy of sysfs, or hangs if the device did.
func (b *Backend) Read(ctx context.Context, address driver.Address) (driver.Reading, error) {
	if slices.Contains(b.record.Hung, address) {
		<-ctx.Done()
		return driver.Reading{}, ctx.Err()
	}
	return b.sysfs.Read(ctx, address)
}

// Inventory parses what the SDK said.
func (b *Backend) Inventory(ctx context.Context) ([]driver.Report, error) {
	if err := b.record.failure(); err != nil {
		return nil, err
	}
	if obeyed := b.partition.Obeyed; obeyed != nil && !*obeyed {
		return nil, errDisobeyed
	}
	if b.record.Inventory == nil {
		return b.sysfs.Inventory(ctx)
	}
	output, err := json.Marshal(map[string][]sdk.Attributes{"devices": b.record.Inventory})
	if err != nil {
		return nil, err
	}
	entries, err := sdk.ParseInventory(output)
	if err != nil {
		return nil, err
	}
	return b.withUnreachable(sdk.Reports(entries)), nil
}

// Holders returns those that were found. Their pids are not this host's.
func (b *Backend) Holders(context.Context, driver.Search) (map[driver.Address]driver.Usage, error) {
	usage := make(map[driver.Address]driver.Usage, len(b.record.Usage))
	for address, u := range b.record.Usage {
		if u.Use != driver.Idle && u.Use != driver.Busy {
			u.Use = driver.Unknown
		}
		u.Reason = driver.Printable(u.Reason)
		u.AttachedFrom = driver.Printable(u.AttachedFrom)
		u.Holders = slices.Clone(u.Holders)
		for i, holder := range u.Holders {
			holder.Foreign = true
			u.Holders[i] = holder.Printable()
		}
		usage[address] = u
	}
	return usage, nil
}

// MissedBySDK returns what was found on the captured host, since a capture has no nodes to go by.
func (b *Backend) MissedBySDK([]driver.Report) []driver.Address { return b.record.SDKLost }

// MayReset is false for everyone.
func (*Backend) MayReset(driver.Address, int, int) bool { return false }

var errOnlyData = fmt.Errorf("%w: a capture is only data", driver.ErrUnsupported)

// Attach fails.
func (*Backend) Attach(context.Context, driver.Address) (driver.Attachment, error) {
	return nil, errOnlyData
}

// Signal fails.
func (*Backend) Signal(driver.Holder, syscall.Signal) error { return errOnlyData }

// PlanReset fails.
func (*Backend) PlanReset(driver.Device, driver.ResetOptions) (driver.Reset, error) {
	return driver.Reset{}, errOnlyData
}

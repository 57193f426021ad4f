package sim

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"sync"
	"time"

	"example.com/gctools/driver"
	"example.com/gctools/pcie/sdk"
)

// This file plays the SDK, which alone sees an IPU-POD's IPUs and their holders. It writes what gc-inventory would,
// and the Linux backend's parser reads that, so the two backends cannot come to differ.

// lastAnswer is what the last Inventory has seen. Its fields are replaced, never changed.
type lastAnswer struct {
	mu     sync.Mutex
	usage  map[driver.Address]driver.Usage
	groups []driver.Group
}

// AlwaysAnswer is for a program that must name IPUs in order to mend them. Inventory then neither hangs, nor fails
// when all of them are lost. Call it before any other method.
func (b *Backend) AlwaysAnswer() { b.alwaysAnswers = true }

// Inventory reports the IPUs of the chosen partition. If one of them hangs, it returns only when the context ends.
// A host of cards has no SDK, and fails with driver.ErrUnsupported.
func (b *Backend) Inventory(ctx context.Context) ([]driver.Report, error) {
	if !b.IsPod() {
		return nil, fmt.Errorf("%w: the simulated cards have no SDK", driver.ErrUnsupported)
	}
	usage := map[driver.Address]driver.Usage{}
	var reports []driver.Report
	partition, err := b.chosenSpan()
	if errors.Is(err, ErrNoPartition) {
		err = noIPUs{err}
	} else if err == nil {
		reports, err = b.report(ctx, partition, usage)
	}

	b.answer.mu.Lock()
	defer b.answer.mu.Unlock()
	b.answer.usage = nil
	if err != nil {
		return nil, err
	}
	b.answer.usage = usage
	b.answer.groups = partition.listedGroups()
	return reports, nil
}

// noIPUs is a driver.ErrEmptyList in other words.
type noIPUs struct{ error }

func (noIPUs) Unwrap() error { return driver.ErrEmptyList }

// report returns a report for each IPU of a partition, and puts the usage of those that answer in a map.
func (b *Backend) report(ctx context.Context, partition span, usage map[driver.Address]driver.Usage) ([]driver.Report, error) {
	var devices []sdk.Attributes
	var unreachable []driver.Report
	for id, u := range b.unitsOf(partition) {
		now := time.Now()
		board, err := b.loadBoard(u, now)
		if err != nil {
			return nil, err
		}
		switch s := &board[*u.BoardIndex]; {
		case s.has(Lost):
			device := driver.Device{Address: u.Address, Partition: partition.Name}
			unreachable = append(unreachable, driver.Report{ID: id, Device: device, Unreachable: true})
		case s.has(Hang) && !b.alwaysAnswers:
			<-ctx.Done()
			return nil, ctx.Err()
		default:
			usage[u.Address] = b.usage(ctx, u)
			device := u.attributesIn(partition)
			addReading(device, u.read(board, b.host.ambient(), now), usage[u.Address].Use == driver.Busy)
			devices = append(devices, device)
		}
	}
	if len(devices) > 0 {
		reports, err := parse(devices, usage)
		return append(reports, unreachable...), err
	}
	if b.alwaysAnswers {
		return unreachable, nil
	}
	machine := b.units[partition.First].machine()
	return nil, &driver.MachineError{Machine: machine, Err: fmt.Errorf("IP %s:50052. IPUoF Server unreachable", machine)}
}

// parse reads the devices as the output of gc-inventory -j.
func parse(devices []sdk.Attributes, usage map[driver.Address]driver.Usage) ([]driver.Report, error) {
	output, err := json.Marshal(map[string][]sdk.Attributes{"devices": devices})
	if err != nil {
		return nil, err
	}
	entries, err := sdk.ParseInventory(output)
	reports := sdk.Reports(entries)
	for i := range reports {
		reports[i].Process = localHolder(usage[reports[i].Device.Address])
	}
	return reports, err
}

// localHolder returns the holder, unless there is none or it is another host's.
func localHolder(usage driver.Usage) *driver.Holder {
	if len(usage.Holders) == 0 || usage.AttachedFrom != "" {
		return nil
	}
	return &usage.Holders[0]
}

// attributesIn returns what the SDK says of an IPU, apart from its readings.
func (u *unit) attributesIn(partition span) sdk.Attributes {
	id := strconv.Itoa(u.id - partition.First)
	place := strconv.Itoa(*u.BoardIndex)
	return sdk.Attributes{
		"id": id, "target": "Fabric", "pci id": place, "pcie physical slot": place, "board ipu index": place,
		"board type": u.Board, "board serial number": u.Serial, "ipu architecture": u.Arch,
		"firmware version": u.Firmware, "driver version": u.DriverVersion, "gateway software version": "2.4.2",
		"ipuof host": u.machine(), "ipuof partition id": partition.Name, "ipuof server version": "1.9.0",
		"ipuof routing id": id, "ipuof routing type": "DNC", "partition sync type": "c2-compatible",
		"reconfigurable partition": strconv.FormatBool(!partition.Fixed), "number of replicas": "1",
		"graph streaming": "true", "remote buffers supported": "1", "host link correctable error count": "0",
		"hexoatt total size (bytes)": "34082914304", "hexopt total size (bytes)": "268435456",
	}
}

// addReading adds what changes. As on hardware, only a job samples temperature and power.
func addReading(device sdk.Attributes, r driver.Reading, isHeld bool) {
	maps.Copy(device, sdk.Attributes{
		"average die temp": "N/A", "average board temp": "N/A", "total board power": "N/A", "ipu power": "N/A",
		"hexoatt active size (bytes)": "0", "hexopt active size (bytes)": "0", "ipu error state": "no errors",

		"clock":                        fmt.Sprintf("%.0fMHz", *r.ClockHertz/1e6),
		"ipu utilisation":              fmt.Sprintf("%.2f%%", *r.Utilization*100),
		"ipu utilisation (session)":    fmt.Sprintf("%.2f%%", *r.SessionUtilization*100),
		"link speed":                   fmt.Sprintf("%g GT/s", *r.LinkSpeed),
		"link width":                   strconv.Itoa(*r.LinkWidth),
		"link correctable error count": strconv.Itoa(*r.Correctable),
	})
	if r.Fault != "" {
		device["ipu error state"] = r.Fault
	}
	if isHeld {
		device["average die temp"] = fmt.Sprintf("%.1f C", *r.DieCelsius)
		device["average board temp"] = fmt.Sprintf("%.1f C", *r.BoardCelsius)
		device["total board power"] = fmt.Sprintf("%.1f W", *r.BoardWatts)
		device["hexoatt active size (bytes)"] = strconv.Itoa(1 << 30)
		device["hexopt active size (bytes)"] = strconv.Itoa(16 << 20)
	}
}

// ListedGroups returns the groups of a partition that is not reconfigurable, as of the last Inventory.
func (b *Backend) ListedGroups() []driver.Group {
	b.answer.mu.Lock()
	defer b.answer.mu.Unlock()
	return b.answer.groups
}

// listedGroups gives such a partition one group of all its IPUs. What a real one lists is not known.
func (s span) listedGroups() []driver.Group {
	if !s.Fixed || s.Size == 1 {
		return nil
	}
	whole := driver.Group{ID: s.Size}
	for id := range s.Size {
		whole.Members = append(whole.Members, id)
	}
	return []driver.Group{whole}
}

// reportedUsage is the usage as of the last Inventory. As on hardware, only the end of a process of this host shows
// sooner.
func (b *Backend) reportedUsage(ctx context.Context) map[driver.Address]driver.Usage {
	b.answer.mu.Lock()
	usage := maps.Clone(b.answer.usage)
	b.answer.mu.Unlock()
	for address, reported := range usage {
		named := localHolder(reported)
		if named == nil {
			continue
		}
		current := b.usage(ctx, b.byAddress[address])
		if holder := localHolder(current); holder == nil || !holder.Same(*named) {
			const reason = "its holder has ended, and the SDK has not been asked since"
			current = driver.Usage{Use: driver.Unknown, Reason: reason, HolderEnded: true}
		}
		usage[address] = current
	}
	return usage
}

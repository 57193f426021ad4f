package devicemgr

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sort"
	"strings"
	"time"

	"example.com/gctools/driver"
)

// This file makes one Host of all partitions, and takes it apart again.

// A Partition is one of those of a Host that has them all.
type Partition struct {
	Name string `json:"name"`
	// Active marks the one that the environment chooses, as in the vendor's tools.
	Active bool `json:"active,omitempty"`
	// Error says why the SDK did not answer for it.
	Error string `json:"error,omitempty"`
}

// Host joins what the partitions' managers last saw. It asks the backend nothing.
func (p *Partitions) Host() Host { return p.join((*Manager).Host) }

// HostFor is Host with a caller's limit of temperature.
func (p *Partitions) HostFor(caller Caller) Host {
	caller = Caller{HotCelsius: caller.HotCelsius, HasSDK: true}
	return p.join(func(m *Manager) Host { return m.HostFor(caller) })
}

func (p *Partitions) join(hostOf func(*Manager) Host) Host {
	p.mu.Lock()
	members := p.members
	sdk := p.source
	p.mu.Unlock()
	now := time.Now()
	all := Host{Devices: []Device{}, Groups: []Group{}, AllPartitions: true}
	all.Sources = Sources{Bus: Source{Time: now}, Holders: Source{Time: now}, SDK: &sdk}
	taken := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		m := members[name]
		if !m.surveyed.Load() {
			continue
		}
		one := hostOf(m.Manager)
		all.Partitions = append(all.Partitions, Partition{Name: name, Active: m.partition.Chosen, Error: one.SDKError()})
		if !m.isStarting() {
			all.addPartition(name, &one, taken)
		}
	}
	all.Findings = diagnoseHost(&all)
	return all
}

// addPartition adds a partition that sorts after the others. Their addresses and cards are in taken.
func (h *Host) addPartition(name string, one *Host, taken map[string]bool) {
	first := len(h.Devices)
	cards := map[string]string{}
	for _, d := range one.Devices {
		if taken[string(d.Address)] {
			continue
		}
		if taken[d.Card] { // Machines may share a placeholder for a serial.
			cards[d.Card] = cmp.Or(cards[d.Card], string(d.Address))
			d.Card = cards[d.Card]
		}
		d.Partition = name
		h.Devices = append(h.Devices, d)
	}
	for i := first; i < len(h.Devices); i++ {
		taken[string(h.Devices[i].Address)] = true
		taken[h.Devices[i].Card] = true
	}
	for _, group := range one.Groups {
		group.Partition = name
		h.Groups = append(h.Groups, group)
	}
	h.Record.Error = cmp.Or(h.Record.Error, one.Record.Error)
	h.Sources.Holders.add(name, one.Sources.Holders)
	if one.Sources.SDK != nil {
		h.Sources.SDK.add(name, *one.Sources.SDK)
	}
}

// add makes a source as old, as slow and as troubled as that of a partition.
func (s *Source) add(partition string, other Source) {
	if !other.Time.IsZero() && other.Time.Before(s.Time) {
		s.Time = other.Time
	}
	if other.Error != "" {
		if s.Error == "" {
			s.Machine = other.Machine
		} else if s.Machine != other.Machine { // No one machine explains it all.
			s.Machine = ""
		}
		joined := fmt.Sprintf("%s; partition %s: %s", s.Error, partition, other.Error)
		s.Error = driver.Printable(strings.TrimPrefix(joined, "; "))
	}
	s.Failures += other.Failures
	s.Seconds = max(s.Seconds, other.Seconds)
	s.PacedSeconds = max(s.PacedSeconds, other.PacedSeconds)
	s.Warning = cmp.Or(s.Warning, other.Warning)
}

// CheckCurrent says why a new survey could find more than the managers know, or returns nil.
func (p *Partitions) CheckCurrent() error {
	p.mu.Lock()
	failure := p.source.Error
	p.mu.Unlock()
	if failure != "" {
		return fmt.Errorf("it %s", failure)
	}
	for _, m := range p.current() {
		if err := m.CheckCurrent(); err != nil && m.surveyed.Load() && !m.isStarting() {
			return err
		}
	}
	return nil
}

// In returns one partition of a host that has them all, as a host in which that one is chosen.
func (h *Host) In(partition string) Host {
	one := *h
	one.AllPartitions = false
	one.Partitions = nil
	one.Devices = slices.DeleteFunc(slices.Clone(h.Devices), func(d Device) bool { return d.Partition != partition })
	one.Groups = slices.DeleteFunc(slices.Clone(h.Groups), func(g Group) bool { return g.Partition != partition })
	return one
}

// CompareDevices gives the order of Devices: by id, and first by partition if the host has them all.
func (h *Host) CompareDevices(a, b *Device) int {
	if h.AllPartitions && a.Partition != b.Partition {
		return cmp.Compare(a.Partition, b.Partition)
	}
	return cmp.Compare(a.ID, b.ID)
}

// DeviceIn returns the IPU with this id, or nil. The partition counts only if the host has them all.
func (h *Host) DeviceIn(partition string, id int) *Device {
	wanted := Device{ID: id}
	wanted.Partition = partition
	i, found := sort.Find(len(h.Devices), func(i int) int { return h.CompareDevices(&wanted, &h.Devices[i]) })
	if !found {
		return nil
	}
	return &h.Devices[i]
}

// selectAmongPartitions resolves an id if only one partition has it.
func (h *Host) selectAmongPartitions(id int) (Target, error) {
	var targets []Target
	var names []string
	for _, partition := range h.Partitions {
		one := h.In(partition.Name)
		if target, err := one.selectByID(id); err == nil {
			targets = append(targets, target)
			names = append(names, partition.Name)
		}
	}
	switch len(targets) {
	case 0:
		return Target{}, fmt.Errorf("%w: id %d is in no partition", ErrNoDevice, id)
	case 1:
		return targets[0], nil
	}
	return Target{}, fmt.Errorf("%w: ids start again in each partition, and both %s and %s have %d; "+
		"give an address, as gc-info --all-partitions lists them, or choose a partition", ErrSelection, names[0], names[1], id)
}

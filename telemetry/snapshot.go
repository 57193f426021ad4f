// Package telemetry samples a host and produces snapshots. It also counts energy, finds the events between two
// snapshots, and tracks what each job uses. Every table, dashboard and metric is made from a Snapshot.
package telemetry

import (
	"slices"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/devicemgr/resetlog"
	"example.com/gctools/driver"
	"example.com/gctools/telemetry/allocation"
)

// Version is the version of the Snapshot format. Keys may be added within a version.
const Version = 1

// Snapshot is a host at one moment. Its JSON is what gc-info --json prints, the exporter serves and a recording
// holds. It is shared between readers: do not change it.
type Snapshot struct {
	Version  int       `json:"version"`
	Time     time.Time `json:"time"`
	HostName string    `json:"host"`
	Backend  string    `json:"backend"`
	// Simulated means that the values are made up, which every view must say.
	Simulated bool `json:"simulated,omitempty"`
	Boot      Boot `json:"boot,omitzero"`
	devicemgr.Host
	Cards   []Card  `json:"cards"`
	Machine Machine `json:"machine"`

	Resets resetlog.Summary `json:"resets"`

	// Allocations are the IPUs that a scheduler has given to jobs, and has not taken back.
	Allocations []allocation.Allocation `json:"allocations,omitempty"`
}

// Card is one board, with the values that its IPUs share. Summing over cards counts each once.
type Card struct {
	Name    string   `json:"card"`
	Board   string   `json:"board,omitempty"`
	Devices []int    `json:"devices"` // ids
	Celsius *float64 `json:"board_celsius"`
	Watts   *float64 `json:"board_watts"` // the card's power multiplied by its devices' CardShare

	// EnergyJoules counts from the sampler's start or from ResumeEnergy, over the MeasuredSeconds for which the power was known.
	EnergyJoules    *float64 `json:"energy_joules"`
	MeasuredSeconds float64  `json:"measured_seconds"`

	// Partition is that of its devices. If the host has all partitions, a machine has a Card in each that has a part of it.
	Partition string `json:"partition,omitempty"`
}

// DevicesOf returns those of a card's devices that the snapshot has.
func (s *Snapshot) DevicesOf(card *Card) []*devicemgr.Device {
	devices := make([]*devicemgr.Device, 0, len(card.Devices))
	for _, id := range card.Devices {
		if d := s.DeviceIn(card.Partition, id); d != nil {
			devices = append(devices, d)
		}
	}
	return devices
}

// Machine is the load of the host itself.
type Machine struct {
	CPUUtilization   *float64 `json:"cpu_utilization"` // from 0 to 1; it takes two samples
	MemoryUsedBytes  *uint64  `json:"memory_used_bytes"`
	MemoryTotalBytes *uint64  `json:"memory_total_bytes"`
}

// DriverVersion returns the kernel driver's version, or "".
func (s *Snapshot) DriverVersion() string {
	for i := range s.Devices {
		if version := s.Devices[i].DriverVersion; version != "" {
			return version
		}
	}
	return ""
}

// WithHost returns a copy that has another view of the same devices. Their cards keep their energy counters.
func (s *Snapshot) WithHost(host devicemgr.Host) *Snapshot {
	counted := make(map[string]Card, len(s.Cards))
	for _, card := range s.Cards {
		counted[card.Name] = card
	}
	changed := *s
	changed.Host = host
	changed.Cards = cardsOf(host.Devices)
	for i := range changed.Cards {
		card := &changed.Cards[i]
		card.EnergyJoules = counted[card.Name].EnergyJoules
		card.MeasuredSeconds = counted[card.Name].MeasuredSeconds
	}
	return &changed
}

// WithoutEnergy returns a copy whose cards have no energy counters.
func (s *Snapshot) WithoutEnergy() *Snapshot {
	bare := *s
	bare.Cards = cardsOf(s.Devices)
	return &bare
}

// WithoutFindings returns a copy that has no findings. The Events from it to s are the findings that s has.
func (s *Snapshot) WithoutFindings() *Snapshot {
	bare := *s
	bare.Findings = nil
	bare.Devices = slices.Clone(s.Devices)
	for i := range bare.Devices {
		bare.Devices[i].Findings = nil
	}
	return &bare
}

// cardsOf gathers devices by card, in the order of their lowest ids.
func cardsOf(devices []devicemgr.Device) []Card {
	cards := make([]Card, 0, len(devices))
	index := make(map[string]int, len(devices))
	for i := range devices {
		d := &devices[i]
		if _, seen := index[d.Card]; !seen {
			index[d.Card] = len(cards)
			cards = append(cards, Card{Name: d.Card, Board: d.Board, Partition: d.Partition})
		}
		card := &cards[index[d.Card]]
		card.Devices = append(card.Devices, d.ID)
		if card.Celsius == nil {
			card.Celsius = d.BoardCelsius
		}
		if card.Watts == nil && d.BoardWatts != nil {
			card.Watts = new(*d.BoardWatts * d.CardShare)
		}
	}
	return cards
}

// AllocationOf returns the allocation that has an IPU, or nil. If the end of one was missed, the later one counts.
func (s *Snapshot) AllocationOf(address driver.Address) *allocation.Allocation {
	for i := len(s.Allocations) - 1; i >= 0; i-- {
		if slices.Contains(s.Allocations[i].Devices, address) {
			return &s.Allocations[i]
		}
	}
	return nil
}

// OwnerOf returns the latest allocation of the job whose process holds an IPU, or nil.
func (s *Snapshot) OwnerOf(holder *driver.Holder, held driver.Address) *allocation.Allocation {
	var latest *allocation.Allocation
	for i := range s.Allocations {
		if a := &s.Allocations[i]; a.Owns(holder, held) && (latest == nil || latest.HasEnded()) {
			latest = a
		}
	}
	return latest
}

package capture

import (
	"context"
	"errors"
	"slices"

	"example.com/gctools/driver"
	"example.com/gctools/pcie/sdk"
)

// This file is what a capture has of an IPU-POD, and plays that back.

// PodSetup is what a host tells the SDK of an IPU-POD.
type PodSetup struct {
	NamesController bool   `json:"names_controller"`
	Partition       string `json:"partition,omitempty"`
	HasConfigFile   bool   `json:"has_config_file"`
	// HasVIPU means that the vipu command is set up, which shows a host of an IPU-POD even if nothing else does.
	HasVIPU bool `json:"has_vipu"`
}

// ChoosesPartition reports whether a variable or a file names a partition.
func (s PodSetup) ChoosesPartition() bool { return s.Partition != "" || s.HasConfigFile }

type podRecord struct {
	PodSetup
	Variables []string `json:"variables"` // only their names

	// Chosen is what the SDK's gc-info lists in the host's own environment. Its inventory is the record's own.
	Chosen partitionRecord `json:"chosen"`
	// Listing is what it prints with --all-partitions, and Partitions are those that we read from that.
	Listing    listing           `json:"all_partitions"`
	Partitions []partitionRecord `json:"partitions"`
}

// A listing is the output of gc-info -l, with every word that we do not know taken out.
type listing struct {
	Lines  []string `json:"lines"`
	Failed bool     `json:"failed,omitempty"`
}

type partitionRecord struct {
	Name    string           `json:"name"`
	Active  bool             `json:"active,omitempty"`
	IPUs    []driver.Address `json:"ipus"`
	Groups  []driver.Group   `json:"groups"`
	Listing listing          `json:"listing"`

	// Obeyed says whether gc-inventory listed this partition when the variable named it. It is nil if it listed nothing.
	Obeyed *bool `json:"inventory_obeyed_variable"`
	// Answer is that inventory. It is kept only for the partitions that were captured in full.
	Answer *inventory `json:"answer,omitempty"`
}

func (p *podRecord) addresses() []driver.Address {
	addresses := slices.Clone(p.Chosen.IPUs)
	for i := range p.Partitions {
		addresses = append(addresses, p.Partitions[i].IPUs...)
	}
	return addresses
}

// devices returns the attributes in the partitions' answers. The record may be nil.
func (p *podRecord) devices() (devices []sdk.Attributes) {
	if p == nil {
		return nil
	}
	for i := range p.Partitions {
		if answer := p.Partitions[i].Answer; answer != nil {
			devices = append(devices, answer.Inventory...)
		}
	}
	return devices
}

// PodSetup returns that of the captured host.
func (b *Backend) PodSetup() PodSetup {
	if b.record.Pod == nil {
		return PodSetup{}
	}
	setup := b.record.Pod.PodSetup
	setup.Partition = driver.Printable(setup.Partition)
	return setup
}

// HasPartitions reports whether any partition was captured in full.
func (b *Backend) HasPartitions() bool { return len(b.fullPartitions()) > 0 }

func (b *Backend) fullPartitions() []partitionRecord {
	if b.record.Pod == nil {
		return nil
	}
	full := slices.DeleteFunc(slices.Clone(b.record.Pod.Partitions), func(p partitionRecord) bool { return p.Answer == nil })
	return full[:min(len(full), sdk.MaxPartitions)]
}

// Partitions returns those that were captured in full.
func (b *Backend) Partitions(context.Context) ([]driver.Partition, error) {
	var partitions []driver.Partition
	for _, p := range b.fullPartitions() {
		partitions = append(partitions, driver.Partition{Name: driver.Printable(p.Name), Chosen: p.Active, IPUs: p.IPUs})
	}
	return partitions, nil
}

// In returns the same capture, as it was seen in one of its Partitions.
func (b *Backend) In(partition driver.Partition) driver.Backend {
	in := *b
	for _, p := range b.fullPartitions() {
		if driver.Printable(p.Name) == partition.Name {
			in.partition = p
			in.record.inventory = *p.Answer
		}
	}
	return &in
}

// ListedGroups returns those of the SDK's gc-info.
func (b *Backend) ListedGroups() []driver.Group { return b.partition.Groups }

var errDisobeyed = errors.New("gc-inventory listed IPUs of another partition on the captured host")

// withUnreachable adds the IPUs that the partition's listing has, and its inventory lacks.
func (b *Backend) withUnreachable(reports []driver.Report) []driver.Report {
	for id, address := range b.partition.IPUs {
		if !slices.ContainsFunc(reports, func(r driver.Report) bool { return r.Device.Address == address }) {
			device := driver.Device{Address: address, Partition: driver.Printable(b.partition.Name)}
			reports = append(reports, driver.Report{ID: id, Device: device, Unreachable: true})
		}
	}
	return reports
}

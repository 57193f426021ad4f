package sim

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"example.com/gctools/driver"
)

// This file plays an IPU-POD's controller, which knows the partitions.

// partitionsFile has them once one has been made or deleted. Until then, they are those of the host's description.
const partitionsFile = "partitions.json"

const maxPartitionName = 64

// The ways in which a change to an IPU-POD can be refused, besides driver.ErrBusy.
var (
	ErrNotPod      = errors.New("the simulated host has cards; try an IPU-POD, such as pod16")
	ErrNoPartition = errors.New("no such partition")
	ErrNameTaken   = errors.New("a partition has this name already")
	ErrNoRoom      = errors.New("no room")
	ErrNoMachine   = errors.New("no such machine")
)

// A span is a partition with its place. The IPUs of an IPU-POD are numbered from 0 over all machines.
type span struct {
	Name  string `json:"name"`
	First int    `json:"first"`
	Size  int    `json:"size"`
	Fixed bool   `json:"fixed"` // not reconfigurable
}

func (s span) end() int { return s.First + s.Size }

// spans are an IPU-POD's partitions, the oldest first.
type spans []span

// named returns a partition, or an error that wraps ErrNoPartition.
func (all spans) named(name string) (span, error) {
	var names []string
	for _, s := range all {
		if s.Name == name {
			return s, nil
		}
		names = append(names, s.Name)
	}
	if len(names) == 0 {
		return span{}, fmt.Errorf("%w: the simulated IPU-POD has none; gc-sim create-partition makes one", ErrNoPartition)
	}
	return span{}, fmt.Errorf("%w: %q; the simulated IPU-POD has %s", ErrNoPartition, name, strings.Join(names, ", "))
}

// with adds a partition in the first free place that starts at a multiple of its size.
func (all spans) with(partition Partition, ipus int) (spans, error) {
	if err := partition.Check(); err != nil {
		return nil, err
	}
	if _, err := all.named(partition.Name); err == nil {
		return nil, fmt.Errorf("%w: %s", ErrNameTaken, partition.Name)
	}
	added := span{Name: partition.Name, Size: partition.IPUs, Fixed: partition.isFixed()}
	overlaps := func(other span) bool { return other.First < added.end() && added.First < other.end() }
	for ; added.end() <= ipus; added.First += added.Size {
		if !slices.ContainsFunc(all, overlaps) {
			return append(all, added), nil
		}
	}
	return nil, fmt.Errorf("%w for %d more IPUs in an IPU-POD of %d; delete a partition, or ask for fewer", ErrNoRoom, added.Size, ipus)
}

// Check says what is wrong with the partition's name or size.
func (p Partition) Check() error {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
	if p.Name == "" || len(p.Name) > maxPartitionName || strings.Trim(p.Name, allowed) != "" {
		return fmt.Errorf("a partition needs a name of up to %d letters, digits, dots, dashes and underscores", maxPartitionName)
	}
	if p.IPUs > MaxIPUs || !driver.IsPartitionSize(p.IPUs) {
		return fmt.Errorf("a partition cannot have %d IPUs; give a power of two, such as 4", p.IPUs)
	}
	return nil
}

// IsPod reports whether the host is one of an IPU-POD.
func (b *Backend) IsPod() bool { return b.host.Machines > 0 }

// Choose names the partition that the backend shows, which need not exist yet. Call it before any other method.
// Without it, that is the oldest one.
func (b *Backend) Choose(partition string) { b.chosen = partition }

// Chosen returns the name of the partition that the backend shows, or "" if there was none to choose.
func (b *Backend) Chosen() string { return b.chosen }

// Partitions returns those of an IPU-POD, with the IPUs of any machine that is cut off.
func (b *Backend) Partitions(context.Context) ([]driver.Partition, error) {
	all, err := b.loadPartitions()
	var partitions []driver.Partition
	for _, s := range all {
		partition := driver.Partition{Name: s.Name, Chosen: s.Name == b.chosen}
		for _, u := range b.unitsOf(s) {
			partition.IPUs = append(partition.IPUs, u.Address)
		}
		partitions = append(partitions, partition)
	}
	return partitions, err
}

// In returns a backend in which another partition is chosen.
func (b *Backend) In(partition driver.Partition) driver.Backend {
	in := *b
	in.chosen = partition.Name
	in.answer = &lastAnswer{}
	return &in
}

// CreatePartition makes a partition. It may fail with ErrNameTaken or ErrNoRoom.
func (b *Backend) CreatePartition(partition Partition) error {
	return b.changePartitions(func(all spans) (spans, error) { return all.with(partition, len(b.units)) })
}

// DeletePartition deletes a partition. It fails with driver.ErrBusy while one of its IPUs is held.
func (b *Backend) DeletePartition(ctx context.Context, name string) error {
	return b.changePartitions(func(all spans) (spans, error) {
		deleted, err := all.named(name)
		if err != nil {
			return nil, err
		}
		for id, u := range b.unitsOf(deleted) {
			if usage := b.usage(ctx, u); usage.Use == driver.Busy {
				return nil, fmt.Errorf("IPU %d of %s is %w: %s", id, name, driver.ErrBusy, usage.Who())
			}
		}
		return slices.DeleteFunc(all, func(s span) bool { return s == deleted }), nil
	})
}

func (b *Backend) unitsOf(s span) []*unit { return b.units[s.First:s.end()] }

// chosenSpan returns the chosen partition as it is now.
func (b *Backend) chosenSpan() (span, error) {
	all, err := b.loadPartitions()
	if err != nil {
		return span{}, err
	}
	return all.named(b.chosen)
}

func (b *Backend) loadPartitions() (spans, error) {
	if !b.IsPod() {
		return nil, fmt.Errorf("%w: %w", driver.ErrUnsupported, ErrNotPod)
	}
	path := filepath.Join(b.dir, partitionsFile)
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return slices.Clone(b.host.spans), nil
	}
	var all spans
	if err == nil {
		err = json.Unmarshal(content, &all)
	}
	isOutside := func(s span) bool { return s.First < 0 || s.Size < 1 || s.Size > len(b.units)-s.First }
	if err == nil && slices.ContainsFunc(all, isOutside) {
		err = errors.New("it is of a larger IPU-POD")
	}
	if err != nil {
		return nil, unreadableState(path, err)
	}
	return all, nil
}

func (b *Backend) changePartitions(edit func(spans) (spans, error)) error {
	if !b.IsPod() {
		return ErrNotPod
	}
	if err := b.MakeDir(); err != nil {
		return err
	}
	path := filepath.Join(b.dir, partitionsFile)
	lock := flock.New(path + changeFile)
	if err := lock.Lock(); err != nil {
		return stateError(err)
	}
	defer lock.Close()

	all, err := b.loadPartitions()
	if err != nil {
		return err
	}
	all, err = edit(all)
	if err != nil {
		return err
	}
	return replaceJSON(path, all)
}

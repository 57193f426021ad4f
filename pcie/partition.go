package pcie

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/gctools/driver"
	"example.com/gctools/pcie/sdk"
)

// This file has what the backend knows of an IPU-POD's partitions, beyond the SDK's inventory.

// partitionState is guarded by Backend.mu.
type partitionState struct {
	listing  sdk.Listing
	isListed bool
	// listedFor are the IPUs that the inventory had when the listing was made. A change makes the listing old.
	listedFor []driver.Address
}

// Partitions asks the SDK's gc-info.
func (b *Backend) Partitions(ctx context.Context) ([]driver.Partition, error) {
	if b.sdk == nil {
		return nil, driver.NameSDK.Errorf("%w: only the SDK can list an IPU-POD's partitions, and there is none",
			driver.ErrUnsupported)
	}
	partitions, err := b.sdk.ListPartitions(ctx)
	if err != nil {
		return b.chosenPartition(ctx), err
	}
	return partitions, nil
}

// chosenPartition returns the one that the SDK's inventory shows, if any.
func (b *Backend) chosenPartition(ctx context.Context) []driver.Partition {
	entries, err := b.sdk.Inventory(ctx)
	if err != nil || entries[0].Device.Partition == "" {
		return nil
	}
	chosen := driver.Partition{Name: entries[0].Device.Partition, Chosen: true}
	for i := range entries {
		chosen.IPUs = append(chosen.IPUs, entries[i].Device.Address)
	}
	return []driver.Partition{chosen}
}

// In names the partition to the SDK in its variable. That gc-inventory obeys it is an assumption, so each answer is checked.
func (b *Backend) In(partition driver.Partition) driver.Backend {
	in := New(Options{Root: b.root, SDK: b.sdk.InPartition(partition.Name), ListOnly: b.listOnly})
	in.asked = &partition
	return in
}

// ListedGroups returns those of the SDK's gc-info.
func (b *Backend) ListedGroups() []driver.Group {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.partition.listing.Groups
}

// SDKProcessorTime includes the tools' children.
func (b *Backend) SDKProcessorTime() time.Duration {
	if b.sdk == nil {
		return 0
	}
	return b.sdk.ProcessorTime() + b.lister.ProcessorTime()
}

// wantedPartition returns the name that the SDK is given, or "". Beside a configuration file, that may not count.
func (b *Backend) wantedPartition() string {
	switch {
	case b.asked != nil:
		return b.asked.Name
	case b.sdk.Variable(sdk.ConfigVariable) != "":
		return ""
	}
	return b.sdk.Variable(sdk.PartitionVariable)
}

// checkPartition refuses an inventory of another partition than the one that was asked for. An IPU that names none
// must be in that partition's listing.
func (b *Backend) checkPartition(entries []sdk.Entry) error {
	wanted := b.wantedPartition()
	if wanted == "" {
		return nil
	}
	for i := range entries {
		d := &entries[i].Device
		switch {
		case d.Partition == wanted || d.Partition == "" && b.asked == nil:
		case d.Partition == "" && slices.Contains(b.asked.IPUs, d.Address):
			d.Partition = wanted
		default:
			return fmt.Errorf("gc-inventory listed IPUs of another partition, so it does not obey %s; unset %s, and "+
				"move any file out of ~/.ipuof.conf.d and /etc/ipuof.conf.d", sdk.PartitionVariable, sdk.ConfigVariable)
		}
	}
	return nil
}

// refreshListing asks the SDK's gc-info what the partition has, if that is needed and the inventory has changed.
// Without an answer, a partition that is not reconfigurable has no groups, and a silent machine may pass unseen.
func (b *Backend) refreshListing(ctx context.Context, entries []sdk.Entry) {
	var addresses []driver.Address
	needsGroups := false
	for i := range entries {
		addresses = append(addresses, entries[i].Device.Address)
		needsGroups = needsGroups || entries[i].Device.InFixedPartition()
	}
	needsIPUs := b.asked == nil && !b.listOnly
	b.mu.Lock()
	isCurrent := slices.Equal(addresses, b.partition.listedFor)
	b.mu.Unlock()
	if isCurrent || !needsGroups && !needsIPUs {
		return
	}
	listing, err := b.listPartition(ctx, entries[0].Device.Partition)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.partition = partitionState{listing: listing, isListed: err == nil}
	if err == nil || !needsGroups {
		b.partition.listedFor = addresses
	}
}

// listPartition returns the listing of the chosen partition. The name is "" if it is not known. If gc-info -l gives no
// listing under that name, the IPUs are taken from the list of all partitions.
func (b *Backend) listPartition(ctx context.Context, name string) (sdk.Listing, error) {
	listing, err := b.lister.ListChosen(ctx)
	if err == nil && (listing.Name == "" || name == "" || listing.Name == name) {
		return listing, nil
	}
	if name == "" || err != nil && strings.Contains(err.Error(), "not ACTIVE") {
		return sdk.Listing{}, err
	}
	partitions, err := b.lister.ListPartitions(ctx)
	i := slices.IndexFunc(partitions, func(partition driver.Partition) bool { return partition.Name == name })
	if i < 0 {
		return sdk.Listing{}, cmp.Or(err, fmt.Errorf("the SDK's gc-info does not list the partition %s", name))
	}
	return sdk.Listing{Partition: partitions[i]}, nil
}

// listsOneMachine reports whether the SDK still lists the partition, and on one machine. An empty inventory then
// means that this machine is silent. Of several machines, it is likelier that something else is wrong.
func (b *Backend) listsOneMachine(ctx context.Context) bool {
	b.mu.Lock()
	hasCards := len(b.listed) > 0
	b.mu.Unlock()
	if hasCards {
		return false
	}
	listing, err := b.listPartition(ctx, b.wantedPartition())
	machines := map[string]bool{}
	for _, address := range listing.IPUs {
		machine, _, _ := address.Fabric()
		machines[machine] = true
	}
	if err != nil || len(machines) != 1 {
		return false
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.partition = partitionState{listing: listing, isListed: true}
	return true
}

// unreachable returns a report for each IPU that the partition has, and the inventory lacks. The caller holds b.mu.
func (b *Backend) unreachable(claims map[driver.Address]claim) (reports []driver.Report) {
	partition := b.partition.listing.Partition
	if b.asked != nil {
		partition = *b.asked
	}
	for id, address := range partition.IPUs {
		if _, answers := claims[address]; !answers {
			device := driver.Device{Address: address, Partition: partition.Name}
			reports = append(reports, driver.Report{ID: id, Device: device, Unreachable: true})
		}
	}
	return reports
}

// HasCards reports whether a host has any IPU on its own bus.
func (b *Backend) HasCards(ctx context.Context) bool {
	cards, _ := b.List(ctx) // A bus that cannot be listed shows none.
	return len(cards) > 0
}

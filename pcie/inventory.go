package pcie

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"example.com/gctools/driver"
	"example.com/gctools/internal/holders"
	"example.com/gctools/pcie/sdk"
)

// A claim is what the SDK says of a device's use.
type claim struct {
	node string
	// named is the holder as the SDK names it, unchecked. It is nil if the SDK names none.
	named *driver.Holder
	// candidate is the process of this host that had that pid and start time when the SDK answered, if one had.
	candidate *holders.Process

	// attachedFrom is the host under which the SDK's gc-monitor lists an IPU of an IPU-POD.
	attachedFrom string
	// whyUnknown says why it proves nothing that the SDK names no holder.
	whyUnknown string
}

// Inventory runs the SDK's gc-inventory, and remembers for Holders which processes it names.
func (b *Backend) Inventory(ctx context.Context) ([]driver.Report, error) {
	asked := time.Now()
	entries, err := b.inventory(ctx)
	if errors.Is(err, driver.ErrEmptyList) && b.listsOneMachine(ctx) {
		err = nil
	}
	var claims map[driver.Address]claim
	if err == nil {
		var listing sync.WaitGroup
		if sdk.HasRemoteIPUs(entries) {
			listing.Go(func() { b.refreshListing(ctx, entries) })
		}
		claims = b.claimsOf(ctx, entries)
		listing.Wait()
	}

	b.mu.Lock()
	defer b.mu.Unlock()
	b.claims = claims
	if err != nil {
		return nil, err
	}
	b.use.lastClaims = claims
	b.use.sdkAsked = asked
	reports := sdk.Reports(entries)
	for i := range reports {
		reports[i].InListing = slices.Contains(b.partition.listing.IPUs, reports[i].Device.Address)
		if candidate := claims[reports[i].Device.Address].candidate; candidate != nil {
			reports[i].Process = &candidate.Holder
		}
	}
	return append(reports, b.unreachable(claims)...), nil
}

func (b *Backend) inventory(ctx context.Context) ([]sdk.Entry, error) {
	if b.sdk == nil {
		return nil, fmt.Errorf("%w: no SDK", driver.ErrUnsupported)
	}
	ended := b.finder.SuppressRescan()
	entries, err := b.sdk.Inventory(ctx)
	ended(err == nil)
	if err != nil {
		return nil, err
	}
	return entries, b.checkPartition(entries)
}

func (b *Backend) claimsOf(ctx context.Context, entries []sdk.Entry) map[driver.Address]claim {
	var elsewhere map[int]string
	var whyUnknown string
	if b.listOnly {
		whyUnknown = "another host may have it: the SDK's gc-monitor was not asked"
	} else if sdk.HasRemoteIPUs(entries) {
		var err error
		elsewhere, err = b.sdk.AttachedElsewhere(ctx, entries[0].Device.Partition)
		if err != nil {
			whyUnknown = fmt.Sprintf("another host may have it: %v", err)
		}
	}
	claims := make(map[driver.Address]claim, len(entries))
	for _, entry := range entries {
		c := claim{node: entry.Device.Node, named: entry.Holder}
		if entry.Device.Address.Remote() {
			c.attachedFrom = elsewhere[entry.ID]
			c.whyUnknown = whyUnknown
		}
		c.candidate = b.candidateFor(ctx, c)
		claims[entry.Device.Address] = c
	}
	return claims
}

// candidateFor returns the process of this host that the SDK may mean, or nil. The process's name plays no part,
// since a job can change it, and the SDK may give that of a script or of its interpreter.
func (b *Backend) candidateFor(ctx context.Context, c claim) *holders.Process {
	if c.named == nil {
		return nil
	}
	process, running := b.finder.Process(ctx, c.named.PID)
	if !running || !b.finder.MayHaveStartedAt(process, c.named.Started) {
		return nil
	}
	if c.attachedFrom != "" && !b.finder.RunsOn(process, c.attachedFrom) {
		return nil
	}
	return &process
}

func (b *Backend) currentClaims() map[driver.Address]claim {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.claims
}

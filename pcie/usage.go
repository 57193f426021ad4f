package pcie

import (
	"context"
	"fmt"

	"golang.org/x/sys/unix"

	"example.com/gctools/driver"
	"example.com/gctools/pcie/holders"
)

// Holders searches /proc for the listed cards' nodes, and weighs that against what the SDK last said.
func (b *Backend) Holders(ctx context.Context, search driver.Search) (map[driver.Address]driver.Usage, error) {
	b.mu.Lock()
	listed, claims := b.listed, b.claims
	b.mu.Unlock()

	var found holders.Found
	if len(listed) > 0 {
		if search == driver.Changes { // the caller is a watcher, and will read again and again
			b.reserving.Do(func() { reserveDescriptors(len(listed) * filesPerDevice) })
		}
		var suspects []int
		for _, c := range claims {
			if c.holder != nil {
				suspects = append(suspects, c.holder.PID)
			}
		}
		found = b.finder.Find(ctx, search, suspects)
	}
	usage := make(map[driver.Address]driver.Usage, len(listed))
	for address, listedNode := range listed {
		if search != driver.Changes {
			listedNode = ""
		}
		usage[address] = b.cardUsage(ctx, address, listedNode, found, claims)
	}
	for address, c := range claims {
		if address.Remote() {
			usage[address] = b.claimedUsage(ctx, c)
		}
	}
	return usage, ctx.Err()
}

func (b *Backend) cardUsage(
	ctx context.Context, address driver.Address, listedNode string, found holders.Found, claims map[driver.Address]claim,
) driver.Usage {
	bound := boundDriver(b.deviceDir(address))
	c, claimed := claims[address]
	node, why := b.nodeOf(address, bound, listedNode)
	// Should the driver and the SDK name different nodes, a holder of either counts.
	if c.node != "" && len(found.ByNode[node]) == 0 {
		node, why = b.nodeOf(address, bound, c.node)
	}
	switch {
	case servesVM(bound):
		return driver.Usage{Use: driver.Busy, Reason: why}
	case len(found.ByNode[node]) > 0:
		return driver.Usage{Use: driver.Busy, Holders: found.ByNode[node]}
	case node != "" && found.Doubt(node) == "":
		return driver.Usage{Use: driver.Idle} // so any pid that the SDK names is stale
	case claimed && c.local != nil:
		return b.claimedUsage(ctx, c)
	case node == "":
		return driver.Usage{Use: driver.Unknown, Reason: why}
	case claimed && c.holder == nil:
		return driver.Usage{Use: driver.Idle}
	case claimed:
		reason := fmt.Sprintf("the SDK names %s, which is not to be seen here; %s", c.holder, found.Doubt(node))
		return driver.Usage{Use: driver.Unknown, Reason: reason}
	}
	return driver.Usage{Use: driver.Unknown, Reason: found.Doubt(node)}
}

// claimedUsage goes by the SDK's word alone, as it must on a Pod.
func (b *Backend) claimedUsage(ctx context.Context, c claim) driver.Usage {
	switch {
	case c.local != nil:
		if process, ok := b.finder.Process(ctx, c.local.PID); ok && process.Same(*c.local) {
			return driver.Usage{Use: driver.Busy, Holders: []driver.Holder{process}}
		}
		return driver.Usage{Use: driver.Unknown, Reason: "its holder has ended, and the SDK has not been asked since"}
	case c.holder != nil:
		foreign := *c.holder
		foreign.Foreign = true
		return driver.Usage{Use: driver.Busy, Holders: []driver.Holder{foreign}, AttachedFrom: c.attachedFrom}
	case c.attachedFrom != "":
		return driver.Usage{Use: driver.Busy, Reason: "attached from " + c.attachedFrom, AttachedFrom: c.attachedFrom}
	case c.doubt != "":
		return driver.Usage{Use: driver.Unknown, Reason: c.doubt}
	}
	return driver.Usage{Use: driver.Idle}
}

// nodeOf returns a card's /dev/ipuN, unless that is known already, or why it cannot be. N is never taken to be the id.
func (b *Backend) nodeOf(address driver.Address, bound, known string) (node, why string) {
	switch {
	case bound == "":
		return "", "no driver has the card"
	case servesVM(bound):
		return "", "handed to a virtual machine (" + bound + ")"
	case known != "":
		return known, ""
	}
	node = nodeNamedBy(readText(unix.AT_FDCWD, b.deviceDir(address)+"/file_name"))
	return node, "neither the driver nor an SDK (--sdk-bin) says which /dev/ipuN it is"
}

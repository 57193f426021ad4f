package pcie

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"example.com/gctools/driver"
	"example.com/gctools/internal/holders"
)

// useHistory is what the backend remembers of its devices' use. Backend.mu guards it.
type useHistory struct {
	// lastClaims is the SDK's last answer, which unlike Backend.claims is kept while the SDK fails.
	lastClaims map[driver.Address]claim
	// sdkAsked is when the call began that gave that answer.
	sdkAsked time.Time
	// lastUsage is what Holders last returned.
	lastUsage map[driver.Address]driver.Usage
}

// Holders searches /proc for the listed cards' nodes, and weighs that against what the SDK last said.
func (b *Backend) Holders(ctx context.Context, search driver.Search) (map[driver.Address]driver.Usage, error) {
	usage := b.findUsage(ctx, search)
	b.mu.Lock()
	b.use.lastUsage = maps.Clone(usage)
	b.mu.Unlock()
	return usage, ctx.Err()
}

// lastUsageOf returns what Holders last said of a device, and whether Holders has been called at all.
func (b *Backend) lastUsageOf(address driver.Address) (usage driver.Usage, searched bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.use.lastUsage[address], b.use.lastUsage != nil
}

func (b *Backend) findUsage(ctx context.Context, search driver.Search) map[driver.Address]driver.Usage {
	b.mu.Lock()
	listed := b.listed
	claims := b.claims
	history := b.use
	b.mu.Unlock()

	var found holders.Found
	if len(listed) > 0 {
		if search.Watches() { // the caller is a watcher, and will read again and again
			b.reserving.Do(func() { reserveDescriptors(len(listed) * filesPerDevice) })
		}
		found = b.finder.Find(ctx, search, b.sdkForSearch(listed, claims, history.sdkAsked))
	}
	b.finder.WaitForUsers(ctx)

	usage := make(map[driver.Address]driver.Usage, len(listed))
	for address, node := range listed {
		if !search.Watches() {
			node = "" // so that it is read again
		}
		c, inSDK := claims[address]
		if claims == nil {
			// An SDK that has begun to fail does not clear the process that it last named.
			c = history.lastClaims[address]
			c.node = ""
		}
		usage[address] = b.cardUsage(ctx, card{address: address, node: node, claim: c, inSDK: inSDK}, found)
	}
	for address, c := range claims {
		if address.Remote() {
			usage[address] = b.remoteUsage(ctx, c)
		}
	}
	return usage
}

// sdkForSearch tells a search what the SDK says of the listed cards.
func (b *Backend) sdkForSearch(
	listed map[driver.Address]string, claims map[driver.Address]claim, asked time.Time,
) holders.SDK {
	if b.sdk == nil {
		return holders.SDK{}
	}
	view := holders.SDK{Inventory: filepath.Join(b.sdk.Dir, "gc-inventory")}
	if claims == nil {
		return view
	}
	view.Asked = asked
	view.Named = make(map[string]holders.NamedProcess, len(claims))
	for address, c := range claims {
		var named holders.NamedProcess
		if c.named != nil {
			named.PID = c.named.PID
		}
		if c.candidate != nil {
			named.User = c.named.User
			named.UID = c.candidate.UID
		}
		for _, node := range []string{c.node, listed[address]} {
			if node != "" && view.Named[node].PID == 0 {
				view.Named[node] = named
			}
		}
	}
	return view
}

// A card is what is known of an IPU on the bus, apart from the search for its holders.
type card struct {
	address driver.Address
	node    string // as the last listing gave it, or ""
	claim   claim
	inSDK   bool // the SDK works, and lists the card
}

func (b *Backend) cardUsage(ctx context.Context, card card, found holders.Found) driver.Usage {
	bound := boundDriver(b.deviceDir(card.address))
	driverNode, whyNoNode := b.nodeOf(card.address, bound, card.node)
	if servesVM(bound) {
		return driver.Usage{Use: driver.Busy, Reason: whyNoNode}
	}
	sdkNode := ""
	if bound != "" {
		sdkNode = card.claim.node
	}
	// Should the driver and the SDK name different nodes, a holder of either counts.
	for _, node := range []string{driverNode, sdkNode} {
		if len(found.ByNode[node]) > 0 {
			return driver.Usage{Use: driver.Busy, Holders: found.ByNode[node]}
		}
	}

	process, alive := b.namedProcess(ctx, card.claim)
	if alive && card.inSDK && b.finder.FilesHidden(ctx, process.PID) {
		return driver.Usage{Use: driver.Busy, Holders: []driver.Holder{process}}
	}
	if alive {
		// It is not listed as a holder, so that nothing signals it.
		reason := fmt.Sprintf("the SDK names %s, which is running but is not seen to have the IPU open", process)
		return driver.Usage{Use: driver.Unknown, Reason: reason}
	}

	node := cmp.Or(sdkNode, driverNode)
	if node == "" {
		return driver.Usage{Use: driver.Unknown, Reason: whyNoNode}
	}
	incomplete := found.WhyIncomplete(node)
	switch {
	case incomplete == "":
		return driver.Usage{Use: driver.Idle, Expires: found.Expires} // so any pid that the SDK names is stale
	case !card.inSDK:
		return driver.Usage{Use: driver.Unknown, Reason: incomplete}
	case card.claim.named == nil:
		return driver.Usage{Use: driver.Idle, Unconfirmed: incomplete}
	}
	reason := fmt.Sprintf("the SDK names %s, which is not to be seen here; %s", card.claim.named, incomplete)
	return driver.Usage{Use: driver.Unknown, Reason: reason}
}

// remoteUsage goes by the SDK's word alone, since an IPU of an IPU-POD has no node.
func (b *Backend) remoteUsage(ctx context.Context, c claim) driver.Usage {
	if c.candidate != nil {
		process, running := b.runningCandidate(ctx, c)
		if running && process.MayBelongTo(c.named.User) {
			return driver.Usage{Use: driver.Busy, Holders: []driver.Holder{process.WithFallbackUser(c.named.User)}}
		}
		if !running && c.candidate.MayBelongTo(c.named.User) {
			const reason = "its holder has ended, and the SDK has not been asked since"
			return driver.Usage{Use: driver.Unknown, Reason: reason, HolderEnded: true}
		}
	}
	switch {
	case c.named != nil:
		foreign := *c.named
		foreign.Foreign = true
		return driver.Usage{Use: driver.Busy, Holders: []driver.Holder{foreign}, AttachedFrom: c.attachedFrom}
	case c.attachedFrom != "":
		return driver.Usage{Use: driver.Busy, Reason: "attached from " + c.attachedFrom, AttachedFrom: c.attachedFrom}
	case c.whyUnknown != "":
		return driver.Usage{Use: driver.Unknown, Reason: c.whyUnknown}
	}
	return driver.Usage{Use: driver.Idle}
}

// namedProcess returns the process of this host that the SDK names, if that is still running. The user is compared
// only now, since its name may have been found after the SDK answered.
func (b *Backend) namedProcess(ctx context.Context, c claim) (holder driver.Holder, alive bool) {
	process, running := b.runningCandidate(ctx, c)
	if !running || !process.MayBelongTo(c.named.User) {
		return driver.Holder{}, false
	}
	return process.WithFallbackUser(c.named.User), true
}

// runningCandidate describes the claim's candidate again, unless it has ended or its pid is another's by now.
func (b *Backend) runningCandidate(ctx context.Context, c claim) (holders.Process, bool) {
	if c.candidate == nil {
		return holders.Process{}, false
	}
	process, running := b.finder.Process(ctx, c.candidate.PID)
	return process, running && process.Same(c.candidate.Holder)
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
	return node, "neither the driver nor an SDK says which /dev/ipuN it is"
}

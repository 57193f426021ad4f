package pcie

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"example.com/gctools/driver"
)

// MayOpen reports whether this process may open a node of the host in root. The kernel applies a cgroup's device rules
// to this check too.
func MayOpen(root, node string) bool {
	return unix.Access(filepath.Join(root, node), unix.R_OK|unix.W_OK) == nil
}

// MayReset goes by the owner and mode of the card's node. Every user of the SDK may reset an IPU of an IPU-POD.
func (b *Backend) MayReset(address driver.Address, uid, gid int) bool {
	if uid == 0 || address.Remote() {
		return true
	}
	node, _ := b.nodeOf(address, boundDriver(b.deviceDir(address)), b.currentClaims()[address].node)
	var status unix.Stat_t
	if node == "" || unix.Stat(b.path(node), &status) != nil {
		return false
	}
	const ownerAccess, groupAccess, otherAccess = 0o600, 0o060, 0o006
	switch {
	case int(status.Uid) == uid:
		return status.Mode&ownerAccess == ownerAccess
	case int(status.Gid) == gid:
		return status.Mode&groupAccess == groupAccess
	}
	return status.Mode&otherAccess == otherAccess
}

// MissedBySDK looks at nothing unless the SDK has left a card out.
func (b *Backend) MissedBySDK(reports []driver.Report) []driver.Address {
	b.mu.Lock()
	unlisted := maps.Clone(b.listed)
	b.mu.Unlock()

	knownNodes := slices.Collect(maps.Values(unlisted))
	for _, report := range reports {
		delete(unlisted, report.Device.Address)
		knownNodes = append(knownNodes, report.Device.Node)
	}
	var missed, nodeUnknown []driver.Address
	for address, node := range unlisted {
		bound := boundDriver(b.deviceDir(address))
		switch {
		case bound == "" || servesVM(bound):
		case node == "":
			nodeUnknown = append(nodeUnknown, address)
		case b.sdk.MayOpen(b.path(node)):
			missed = append(missed, address)
		}
	}
	// The driver may not say which node is which card's. If there is a spare node for each such card, the SDK had
	// access to them all. If there are fewer, as in a container, we cannot tell which cards they belong to.
	if len(nodeUnknown) > 0 && b.countSpareNodes(knownNodes) >= len(nodeUnknown) {
		missed = append(missed, nodeUnknown...)
	}
	return missed
}

// countSpareNodes counts the nodes that the SDK may open, other than the known ones.
func (b *Backend) countSpareNodes(known []string) int {
	mainNode := regexp.MustCompile(`^ipu[0-9]+$`)
	entries, _ := os.ReadDir(b.path("dev")) // a folder that cannot be read has none
	count := 0
	for _, entry := range entries {
		node := "/dev/" + entry.Name()
		if mainNode.MatchString(entry.Name()) && !slices.Contains(known, node) && b.sdk.MayOpen(b.path(node)) {
			count++
		}
	}
	return count
}

// Nodes lists the host's /dev, since the companions of a node differ between drivers.
func (b *Backend) Nodes(main string) []string {
	if _, err := os.Stat(b.path(main)); err != nil {
		return nil
	}
	nodes := []string{main}
	entries, _ := os.ReadDir(b.path("dev")) // The main node was just found there.
	for _, entry := range entries {
		if node := "/dev/" + entry.Name(); strings.HasPrefix(node, main+"_") {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

package doctor

import (
	"context"
	"slices"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/internal/deadline"
)

// lookInterval is the pause between two looks at a host whose IPUs are not all ready.
const lookInterval = time.Second

// AwaitIPUs waits until the driver has every IPU that may still come, as after a boot. It calls report with what it
// waits for whenever that changes. If ctx ends while something is lacking, it returns the context's error.
//
// A host with no IPUs that expects none is ready at once. So is an IPU-POD's host, unless it expects more IPUs.
func AwaitIPUs(ctx context.Context, manager *devicemgr.Manager, report func(lacking string)) (devicemgr.Host, error) {
	var host devicemgr.Host
	var lacking string
	var nodes []string
	for {
		seen, err := manager.Survey(ctx)
		if err != nil {
			return host, err
		}
		host = seen
		lackingNow := whatIsLacking(manager, &host)
		nodesNow := allNodes(manager, &host)
		// Nothing says how many nodes the driver makes, so they count as complete once two looks find the same.
		if lackingNow == "" && slices.Equal(nodesNow, nodes) {
			return host, nil
		}
		if lackingNow != "" && lackingNow != lacking {
			report(lackingNow)
		}
		lacking = lackingNow
		nodes = nodesNow

		if !deadline.Sleep(ctx, lookInterval) {
			return host, ctx.Err()
		}
	}
}

// whatIsLacking names the first thing that the host's IPUs need and may still get, or returns "".
func whatIsLacking(manager *devicemgr.Manager, host *devicemgr.Host) string {
	// No wait helps a card that reads all ones, or one that belongs to a virtual machine.
	cards := slices.DeleteFunc(host.Present(), func(d devicemgr.Device) bool {
		return d.Address.Remote() || d.Contact == devicemgr.Silent || d.InVM
	})
	mostNodes := map[string]int{} // by PCI device id
	for i := range cards {
		model := cards[i].PCIDevice
		mostNodes[model] = max(mostNodes[model], len(nodesOf(manager, &cards[i])))
	}
	unbound, _ := matching(cards, func(d *devicemgr.Device) bool { return d.NoDriver })
	incomplete, _ := matching(cards, func(d *devicemgr.Device) bool {
		return d.Node != "" && len(nodesOf(manager, d)) < max(1, mostNodes[d.PCIDevice])
	})
	unlisted, _ := matching(cards, func(d *devicemgr.Device) bool { return host.Sources.SDK != nil && !d.InSDK })
	absent, _ := matching(host.Devices, func(d *devicemgr.Device) bool { return mayStillCome(manager, host, d) })
	missing := slices.IndexFunc(host.Findings, func(f devicemgr.Finding) bool { return f.Code == devicemgr.MissingDevices })

	switch {
	case unbound != nil:
		return "no kernel driver has " + unbound.String()
	case incomplete != nil:
		return "a device node of " + incomplete.String() + " is missing"
	case missing >= 0 && len(host.Present()) < host.Expected:
		return host.Findings[missing].Message
	case absent != nil:
		return absent.String() + " is not there"
	case unlisted != nil && host.SDKError() != "":
		return host.SDKError()
	case unlisted != nil:
		return "the SDK does not list " + unlisted.String()
	}
	return ""
}

// mayStillCome is false for a card that was lost before this boot, which would otherwise delay every boot.
func mayStillCome(manager *devicemgr.Manager, host *devicemgr.Host, d *devicemgr.Device) bool {
	if d.Contact != devicemgr.Absent || manager.Cards() == nil {
		return d.Contact == devicemgr.Absent
	}
	view := manager.CardsOf(host)
	card := view.At(d.Address)
	return card == nil || !view.WasLostBeforeBoot(card)
}

func allNodes(manager *devicemgr.Manager, host *devicemgr.Host) []string {
	var nodes []string
	for i := range host.Devices {
		nodes = append(nodes, nodesOf(manager, &host.Devices[i])...)
	}
	return nodes
}

// nodesOf returns the nodes that an IPU has so far.
func nodesOf(manager *devicemgr.Manager, d *devicemgr.Device) []string {
	nodes, _ := manager.Nodes(d) // The error only says why there are none.
	return nodes
}

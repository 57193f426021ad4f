package kubelet

import (
	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/internal/schedulers"
	"example.com/gctools/internal/schedulers/cdi"
)

// An offer is what the kubelet is told at one moment. It is never changed.
type offer struct {
	host *devicemgr.Host
	ipus []*ipu // by ascending id
	byID map[string]*ipu
}

// An ipu is one entry of an offer.
type ipu struct {
	*devicemgr.Device
	withdrawal withdrawal // the zero value if a Kubernetes pod may have the IPU
}

// kubeletID is the PCI address, because the ids shift when a card vanishes, and the kubelet remembers them.
func (i *ipu) kubeletID() string { return string(i.Address) }

func (i *ipu) offered() bool { return i.withdrawal == withdrawal{} }

// A withdrawal says why an IPU is not offered.
type withdrawal struct {
	// Cause is the code of a finding, or heldOutside or noNodes.
	Cause   devicemgr.Code `json:"cause"`
	Failed  bool           `json:"failed,omitempty"`
	Message string         `json:"message"`
}

// explain returns the message, after passing it through conceal if it quotes a holder or the SDK.
func (w withdrawal) explain(conceal func(string) string) string {
	if w.Cause == heldOutside || w.Cause == devicemgr.DeviceError {
		return conceal(w.Message)
	}
	return w.Message
}

const (
	heldOutside devicemgr.Code = "held-outside-kubernetes"
	noNodes     devicemgr.Code = "no-device-node"
)

// newOffer decides on each IPU of the host. The IPUs of an IPU-POD are left out: they have no nodes to hand over,
// and other hosts see them too.
func newOffer(host *devicemgr.Host, previous *offer, earlier withdrawals, nodes cdi.NodesFunc) *offer {
	next := &offer{host: host, byID: make(map[string]*ipu, len(host.Devices))}
	for i := range host.Devices {
		d := &host.Devices[i]
		if d.Address.Remote() {
			continue
		}
		entry := &ipu{Device: d, withdrawal: withdrawalOf(d, host, earlier[d.Address])}
		if entry.offered() && !previous.hasCheckedNodes(d) {
			if _, err := nodes(d); err != nil {
				entry.withdrawal = withdrawal{Cause: noNodes, Message: err.Error()}
			}
		}
		next.ipus = append(next.ipus, entry)
		next.byID[entry.kubeletID()] = entry
	}
	return next
}

// hasCheckedNodes reports whether the offer has the device with the same node and use, which saves a listing of
// /dev. A node that vanishes leaves the use unknown or unconfirmed. The offer may be nil.
func (o *offer) hasCheckedNodes(d *devicemgr.Device) bool {
	if o == nil {
		return false
	}
	before := o.byID[string(d.Address)]
	if before == nil || !before.offered() {
		return false
	}
	return before.Node == d.Node && before.Use == d.Use && before.MayUse() == d.MayUse() && before.Unconfirmed == d.Unconfirmed
}

// withdrawalOf says why a device must not be given to a Kubernetes pod now, or returns the zero value. Where there
// is no evidence either way, the earlier decision stands.
func withdrawalOf(d *devicemgr.Device, host *devicemgr.Host, earlier withdrawal) withdrawal {
	// The kubelet keeps count of the IPUs that its own pods use, so those stay on offer.
	ifIdle := *d
	ifIdle.Use = driver.Idle

	switch {
	case d.Health == devicemgr.Failed:
		worst := d.Findings[0]
		return withdrawal{Cause: worst.Code, Failed: true, Message: worst.Message + "; " + worst.Remedy}
	case earlier.Failed && !seenToRecover(d, host, earlier.Cause):
		return earlier
	case d.Contact == devicemgr.Unasked && !d.Resetting:
		return earlier
	case !ifIdle.IsAvailable():
		return withdrawal{Cause: devicemgr.Resetting, Message: "gc-reset is resetting it"}
	case schedulers.Kubernetes.HeldOutside(d):
		return withdrawal{Cause: heldOutside, Message: d.Who()}
	case earlier.Cause == heldOutside && d.Use == driver.Unknown:
		return earlier
	}
	return withdrawal{}
}

// seenToRecover reports whether every source has answered for a device that has no failure now. The manager checks
// that too, but it does not know of a failure from before the plugin's restart.
func seenToRecover(d *devicemgr.Device, host *devicemgr.Host, cause devicemgr.Code) bool {
	if d.Contact != devicemgr.Answering || d.Resetting || host.SDKError() != "" {
		return false
	}
	return cause != devicemgr.DeviceError || !d.FaultUnread
}

package fleet

import (
	"slices"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/telemetry"
)

// Sharing says which host counts each IPU that several hosts see, as those of an IPU-POD do. A host is its position
// among the snapshots. With the zero value, each host counts all that it sees.
type Sharing struct {
	snapshots []*telemetry.Snapshot
	ipus      map[seenAt]*sharedIPU
}

type seenAt struct {
	host    int
	address driver.Address
}

// A sharedIPU has each host's row for one IPU.
type sharedIPU struct {
	telemetry.IPU
	views   []view
	counted view
}

type view struct {
	host int
	*devicemgr.Device
}

// Share finds the IPUs that the snapshots have in common. A snapshot may be nil.
func Share(snapshots []*telemetry.Snapshot) Sharing {
	sharing := Sharing{snapshots, map[seenAt]*sharedIPU{}}
	byAddress := map[driver.Address][]*sharedIPU{}
	for host, s := range snapshots {
		for i := 0; s != nil && i < len(s.Devices); i++ {
			seen := view{host, &s.Devices[i]}
			if !seen.Address.Remote() {
				continue
			}
			identity := telemetry.IPUOf(seen.Device)
			n := slices.IndexFunc(byAddress[seen.Address], func(known *sharedIPU) bool { return known.Is(identity) })
			if n < 0 {
				n = len(byAddress[seen.Address])
				byAddress[seen.Address] = append(byAddress[seen.Address], &sharedIPU{IPU: identity, counted: seen})
			}
			sharing.add(byAddress[seen.Address][n], seen)
		}
	}
	return sharing
}

func (s Sharing) add(ipu *sharedIPU, seen view) {
	s.ipus[seenAt{seen.host, seen.Address}] = ipu
	ipu.views = append(ipu.views, seen)
	if ipu.Serial == "" {
		ipu.Serial = seen.Serial
	}
	if s.knowsMore(seen, ipu.counted) {
		ipu.counted = seen
	}
}

// knowsMore reports whether one host's row should count in place of another's. A host may be cut off from an IPU that
// works, or not yet have seen its job, and only the host that has drained or allocated it knows of that.
func (s Sharing) knowsMore(one, other view) bool {
	evidence := func(v view) [6]bool {
		return [...]bool{
			v.Contact == devicemgr.Answering,
			v.Health == devicemgr.Failed,
			v.Health != devicemgr.OK,
			v.Use == driver.Busy,
			s.snapshots[v.host].AllocationOf(v.Address) != nil,
			v.Use != driver.Unknown,
		}
	}
	theirs := evidence(other)
	for i, has := range evidence(one) {
		if has != theirs[i] {
			return has
		}
	}
	return false
}

// CountedBy returns the host that counts one of a host's devices.
func (s Sharing) CountedBy(host int, d *devicemgr.Device) int {
	if ipu := s.ipus[seenAt{host, d.Address}]; ipu != nil {
		return ipu.counted.host
	}
	return host
}

// ShareOfCard returns the part of a card's power that a host counts, from 0 to 1.
func (s Sharing) ShareOfCard(host int, card *telemetry.Card) float64 {
	if len(s.ipus) == 0 {
		return 1
	}
	devices := s.snapshots[host].DevicesOf(card)
	elsewhere := 0
	for _, d := range devices {
		if s.CountedBy(host, d) != host {
			elsewhere++
		}
	}
	return 1 - float64(elsewhere)/float64(max(len(devices), 1))
}

// drain returns the hosts that have drained an IPU which a host sees, and those that still offer it. Both are nil
// unless there are some of each.
func (s Sharing) drain(host int, address driver.Address) (drainedOn, offeredBy []int) {
	ipu := s.ipus[seenAt{host, address}]
	if ipu == nil {
		return nil, nil
	}
	for _, v := range ipu.views {
		if v.Has(devicemgr.Drained) {
			drainedOn = append(drainedOn, v.host)
		} else {
			offeredBy = append(offeredBy, v.host)
		}
	}
	if drainedOn == nil || offeredBy == nil {
		return nil, nil
	}
	return drainedOn, offeredBy
}

// A PartialDrain is some IPUs that other hosts still offer, since a drain is known only where it was made.
type PartialDrain struct {
	Addresses []driver.Address `json:"addresses"`
	DrainedOn []string         `json:"drained_on"`
	OfferedBy []string         `json:"offered_by"`
}

// String is such as "192.0.2.1:3 is drained on a, and still offered by b, c".
func (d PartialDrain) String() string {
	addresses := make([]string, len(d.Addresses))
	for i, address := range d.Addresses {
		addresses[i] = string(address)
	}
	verb := " is "
	if len(addresses) > 1 {
		verb = " are "
	}
	return FirstFew(addresses) + verb + "drained on " + FirstFew(d.DrainedOn) + ", and still offered by " + FirstFew(d.OfferedBy)
}

// PartialDrains returns those of the IPUs that a host sees. The names are those of all hosts.
func (s Sharing) PartialDrains(host int, names []string) (drains []PartialDrain) {
	if len(s.ipus) == 0 || s.snapshots[host] == nil {
		return nil
	}
	for i := range s.snapshots[host].Devices {
		address := s.snapshots[host].Devices[i].Address
		drainedOn, offeredBy := s.drain(host, address)
		if drainedOn == nil {
			continue
		}
		drain := PartialDrain{DrainedOn: pick(names, drainedOn), OfferedBy: pick(names, offeredBy)}
		n := slices.IndexFunc(drains, func(other PartialDrain) bool {
			return slices.Equal(other.DrainedOn, drain.DrainedOn) && slices.Equal(other.OfferedBy, drain.OfferedBy)
		})
		if n < 0 {
			n = len(drains)
			drains = append(drains, drain)
		}
		drains[n].Addresses = append(drains[n].Addresses, address)
	}
	return drains
}

func pick(names []string, hosts []int) []string {
	picked := make([]string, len(hosts))
	for i, host := range hosts {
		picked[i] = names[host]
	}
	return picked
}

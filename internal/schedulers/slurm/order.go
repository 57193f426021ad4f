package slurm

import (
	"slices"
	"strings"

	"example.com/gctools/devicemgr"
)

// TypeOf returns an IPU's Type in gres.conf, such as "c600", or "" if its board is not known.
func TypeOf(d *devicemgr.Device) string {
	return strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= '0' && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, strings.ToLower(d.Board))
}

// InLinkOrder returns the IPUs in the order for gres.conf. Slurm gives out the lowest free indices, so the members of
// each linked group are neighbours. IPUs of one type stay together, since Slurm numbers them type by type.
func InLinkOrder(host *devicemgr.Host) []*devicemgr.Device {
	groups := slices.Clone(host.Groups)
	slices.SortStableFunc(groups, func(a, b devicemgr.Group) int { return len(b.Members) - len(a.Members) })
	all := make([]int, len(host.Devices))
	for i := range host.Devices {
		all[i] = host.Devices[i].ID
	}

	var devices []*devicemgr.Device
	firstOfType := map[string]int{}
	for i, id := range arrange(all, groups) {
		d := host.Device(id)
		devices = append(devices, d)
		if _, seen := firstOfType[TypeOf(d)]; !seen {
			firstOfType[TypeOf(d)] = i
		}
	}
	slices.SortStableFunc(devices, func(a, b *devicemgr.Device) int {
		return firstOfType[TypeOf(a)] - firstOfType[TypeOf(b)]
	})
	return devices
}

// arrange orders ids so that each group among them is a run. The groups are sorted with the largest first.
func arrange(ids []int, groups []devicemgr.Group) []int {
	var ordered []int
	rest := slices.Clone(ids)
	for i, group := range groups {
		outside := slices.ContainsFunc(group.Members, func(id int) bool { return !slices.Contains(rest, id) })
		if outside {
			continue
		}
		ordered = append(ordered, arrange(group.Members, groups[i+1:])...)
		rest = slices.DeleteFunc(rest, func(id int) bool { return slices.Contains(group.Members, id) })
	}
	return append(ordered, rest...)
}

package jobexec

import (
	"maps"
	"slices"

	"example.com/gctools/devicemgr"
)

// Fits reports whether a command that this process starts could have some IPUs now, once each of the commands ahead of
// it has taken the number that it is owed.
func Fits(host *devicemgr.Host, ipus int, owed ...int) bool {
	return fits(host, (*devicemgr.Device).IsAvailable, ipus, owed)
}

func fits(host *devicemgr.Host, isFree func(*devicemgr.Device) bool, ipus int, owed []int) bool {
	usable := usableIDs(host)
	free := host.IDs(func(d *devicemgr.Device) bool { return isFree(d) && usable[d.ID] })
	othersOnly := len(host.IDs(isFree)) - len(free)
	for _, count := range owed {
		// Where jobs are confined to their IPUs, as under Slurm, those that we may not open are another command's.
		elsewhere := min(count, othersOnly)
		othersOnly -= elsewhere
		take(host, free, count-elsewhere)
	}
	if len(host.GroupsWithin(usable, ipus)) == 0 {
		return len(free) >= ipus
	}
	return len(host.GroupsWithin(free, ipus)) > 0
}

// usableIDs returns the IPUs that the command may open. If this process may open none, the command must be getting its
// rights elsewhere, as sudo and docker run do.
func usableIDs(host *devicemgr.Host) map[int]bool {
	if usable := host.IDs(func(d *devicemgr.Device) bool { return d.MayUse() && d.Up() }); len(usable) > 0 {
		return host.IDs((*devicemgr.Device).MayUse)
	}
	return host.IDs(func(*devicemgr.Device) bool { return true })
}

// take removes the IPUs that a command is likeliest to attach to: the first free group of its size, or else the first
// free IPUs.
func take(host *devicemgr.Host, free map[int]bool, count int) {
	taken := slices.Sorted(maps.Keys(free))
	if groups := host.GroupsWithin(free, count); len(groups) > 0 {
		taken = groups[0].Members
	}
	for _, id := range taken[:min(count, len(taken))] {
		delete(free, id)
	}
}

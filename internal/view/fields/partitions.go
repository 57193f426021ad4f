package fields

import (
	"fmt"
	"slices"

	"example.com/gctools/devicemgr"
	"example.com/gctools/internal/words"
)

// NameIPUs names some of a host's IPUs in a message, as in "IPU 0-3". If the host has all partitions, that is
// "IPU 0-3 of alpha", or "12 IPUs of 3 partitions".
func NameIPUs(host *devicemgr.Host, devices ...*devicemgr.Device) string {
	var ids []int
	partitions := map[string]bool{}
	for _, d := range devices {
		ids = append(ids, d.ID)
		partitions[d.Partition] = true
	}
	switch {
	case !host.AllPartitions:
		return "IPU " + devicemgr.FormatIDs(ids)
	case len(partitions) == 1:
		return fmt.Sprintf("IPU %s of %s", devicemgr.FormatIDs(ids), devices[0].Partition)
	}
	return fmt.Sprintf("%s of %d partitions", words.Count(len(ids), "IPU"), len(partitions))
}

// WithPartition adds the partition to chosen fields that would name an IPU only by an id that is not unique.
func WithPartition(host *devicemgr.Host, names []string) []string {
	isClear := slices.Contains(names, "partition") || slices.Contains(names, "address")
	if !host.AllPartitions || isClear || !slices.Contains(names, "id") {
		return names
	}
	return append(slices.Clip(names), "partition")
}

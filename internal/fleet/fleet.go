// Package fleet sums up many hosts from their snapshots: a row for each, their findings, and the hosts and cards that
// differ from the rest of their model.
package fleet

import (
	"fmt"
	"strings"

	"example.com/gctools/telemetry"
)

// Host is one host's answer. It has either a Snapshot or an Err.
type Host struct {
	Name     string // as the user wrote it, or as it was recorded
	Snapshot *telemetry.Snapshot
	Err      error // why the host is unreachable

	// Whole is set if Snapshot has only some of the host's IPUs. Hosts are always compared whole.
	Whole *telemetry.Snapshot
}

// IsLeftOut reports whether none of the host's IPUs was chosen. An unreachable host may have some.
func (h Host) IsLeftOut() bool { return h.Whole != nil && len(h.Snapshot.Devices) == 0 }

// Label names the host for a message, as in "ipu-07" or "10.1.0.7 (ipu-07)".
func (h Host) Label() string {
	if other := h.OtherName(); other != "" {
		return h.Name + " (" + other + ")"
	}
	return h.Name
}

// OtherName returns the name that the host gives itself, or "" if that is Name but for a port or a domain.
func (h Host) OtherName() string {
	if h.Snapshot == nil || strings.EqualFold(shortName(h.Name), shortName(h.Snapshot.HostName)) {
		return ""
	}
	return h.Snapshot.HostName
}

func shortName(name string) string {
	if end := strings.IndexAny(name, ".:/"); end >= 0 {
		return name[:end]
	}
	return name
}

// FirstFew lists some names for a message, as in "a, b, c and 5 more".
func FirstFew(names []string) string {
	const maxNamed = 3
	if len(names) <= maxNamed+1 {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:maxNamed], ", "), len(names)-maxNamed)
}

func namesOf(hosts []Host) []string {
	names := make([]string, len(hosts))
	for i, host := range hosts {
		names[i] = host.Name
	}
	return names
}

func sharingOf(hosts []Host) Sharing {
	snapshots := make([]*telemetry.Snapshot, len(hosts))
	for i, host := range hosts {
		snapshots[i] = host.Snapshot
	}
	return Share(snapshots)
}

// CountIPUs returns how many IPUs the hosts have, absent ones included. One that several of them see counts once.
func CountIPUs(hosts []Host) (count int) {
	sharing := sharingOf(hosts)
	for i, host := range hosts {
		for n := 0; host.Snapshot != nil && n < len(host.Snapshot.Devices); n++ {
			if sharing.CountedBy(i, &host.Snapshot.Devices[n]) == i {
				count++
			}
		}
	}
	return count
}

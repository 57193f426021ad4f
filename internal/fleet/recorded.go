package fleet

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"time"

	"example.com/gctools/internal/words"
	"example.com/gctools/telemetry"
)

// AtEnd returns the hosts of a recording as they were at its end, sorted by name. Their clocks may disagree, so only
// that of the host named clock is used to tell which had stopped answering.
func AtEnd(snapshots iter.Seq[*telemetry.Snapshot], clock string) []Host {
	type sighting struct {
		snapshot *telemetry.Snapshot
		round    int // how many snapshots of the clock's host there had been
	}
	latest := map[string]sighting{}
	var rounds []telemetry.Moment
	for s := range snapshots {
		if s.HostName == clock {
			rounds = append(rounds, s.Moment())
		}
		latest[s.HostName] = sighting{s, len(rounds)}
	}

	var hosts []Host
	for _, name := range slices.Sorted(maps.Keys(latest)) {
		last := latest[name]
		if endsInGap(rounds[last.round:]) {
			err := fmt.Errorf("it was not recorded after %s", words.LocalTime(last.snapshot.Time))
			hosts = append(hosts, Host{Name: name, Err: err})
		} else {
			hosts = append(hosts, Host{Name: name, Snapshot: last.snapshot})
		}
	}
	return hosts
}

// endsInGap reports whether a host has missed so many of the last rounds that their time was not observed.
func endsInGap(missed []telemetry.Moment) bool {
	if len(missed) < 2 {
		return false
	}
	silence := missed[len(missed)-1].Since(missed[0])
	var pace telemetry.Pace
	return !silence.Observed(pace.Next(silence.Elapsed / time.Duration(len(missed)-1)))
}

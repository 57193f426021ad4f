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

// A recorded host counts as unreachable if another was recorded this often, and for this long, after it.
const (
	missedRounds = 3
	missedTime   = 10 * time.Second
)

// AtEnd returns the hosts of a recording as they were at its end, sorted by name. Their clocks may disagree, so only
// that of the host named clock is used to tell which had stopped answering.
func AtEnd(snapshots iter.Seq[*telemetry.Snapshot], clock string) []Host {
	type sighting struct {
		snapshot *telemetry.Snapshot
		round    int // how many snapshots of the clock's host there had been
	}
	latest := map[string]sighting{}
	var rounds []time.Time
	for s := range snapshots {
		if s.HostName == clock {
			rounds = append(rounds, s.Time)
		}
		latest[s.HostName] = sighting{s, len(rounds)}
	}

	var hosts []Host
	for _, name := range slices.Sorted(maps.Keys(latest)) {
		last := latest[name]
		missed := rounds[last.round:]
		if len(missed) >= missedRounds && missed[len(missed)-1].Sub(missed[0]) >= missedTime {
			err := fmt.Errorf("it was not recorded after %s", words.LocalTime(last.snapshot.Time))
			hosts = append(hosts, Host{Name: name, Err: err})
		} else {
			hosts = append(hosts, Host{Name: name, Snapshot: last.snapshot})
		}
	}
	return hosts
}

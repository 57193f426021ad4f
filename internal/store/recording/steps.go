package recording

import (
	"maps"
	"slices"
	"time"

	"example.com/gctools/telemetry"
)

// The reasons for a gap in a recording.
const (
	whyNotRecorded = "it was not recorded"
	whyDamaged     = "the recording is damaged"
)

// A Step is a snapshot, with what lies between it and the last one of its host.
type Step struct {
	Entry
	Before *telemetry.Snapshot // nil for a host's first
	Pace   time.Duration       // at which the host was being recorded
	Gap    *telemetry.Gap      // nil if the time since Before was observed
}

// Events returns what has changed since the host's last snapshot.
func (s Step) Events() []telemetry.Event {
	if s.Before == nil {
		return nil
	}
	return telemetry.Events(s.Before, s.Snapshot, s.Pace)
}

// A streamedHost is what a Stream remembers of one host.
type streamedHost struct {
	last    *telemetry.Snapshot
	pace    telemetry.Pace
	extent  Period
	paced   bool // pace has had a step
	damaged int  // the lines that had been skipped before last
}

func (s *Stream) stepTo(entry Entry) Step {
	host := s.hosts[entry.HostName]
	if host == nil {
		if len(s.hosts) < maxHosts {
			s.hosts[entry.HostName] = &streamedHost{
				last: entry.Snapshot, pace: telemetry.Pace{Stated: s.file.Interval},
				extent: Period{entry.Time, entry.Time}, damaged: s.damaged,
			}
		}
		return Step{Entry: entry}
	}
	if !host.paced { // The first step may itself be a gap, so the second shows the pace.
		host.paced = true
		host.pace.Next(s.file.stepAfter(entry))
	}
	earlier := host.last.Moment()
	elapsed := entry.Moment().Since(earlier).Elapsed
	step := Step{Entry: entry, Before: host.last, Pace: host.pace.Next(elapsed)}
	step.Gap = telemetry.GapBefore(entry.Snapshot, earlier, step.Pace, whyNotRecorded)
	if step.Gap != nil {
		s.gaps = append(s.gaps, *step.Gap)
	} else if s.damaged > host.damaged {
		s.gaps = append(s.gaps, telemetry.NewGap(entry.HostName, entry.Time.Add(-elapsed), entry.Time, whyDamaged))
	}
	host.last = entry.Snapshot
	host.extent.add(entry.Time)
	host.damaged = s.damaged
	return step
}

// stepAfter returns the time until the next snapshot of the same host, or a second if none is later.
func (f *File) stepAfter(entry Entry) time.Duration {
	next, _ := f.nextOfHost(entry.HostName, entry.End)
	return max(next.time.Sub(entry.Time), time.Second)
}

// Gaps returns what the snapshots so far lack from one time to another, oldest first. A zero time stands for the start
// or the end of each host's snapshots.
func (s *Stream) Gaps(from, to time.Time) []telemetry.Gap {
	gaps := slices.Clone(s.gaps)
	end := slices.MaxFunc([]time.Time{from, to}, time.Time.Compare)
	for _, name := range slices.Sorted(maps.Keys(s.hosts)) {
		extent := s.hosts[name].extent
		if !from.IsZero() && from.Before(extent.Earliest) {
			gaps = append(gaps, telemetry.NewGap(name, from, extent.Earliest, whyNotRecorded))
		}
		if end.After(extent.Latest) {
			gaps = append(gaps, telemetry.NewGap(name, extent.Latest, end, whyNotRecorded))
		}
	}
	slices.SortStableFunc(gaps, func(a, b telemetry.Gap) int { return a.To.Compare(b.To) })
	return telemetry.GapsWithin(gaps, from, to)
}

// Hosts returns how many hosts the snapshots so far are of.
func (s *Stream) Hosts() int { return len(s.hosts) }

// Latest returns the latest time of the snapshots so far.
func (s *Stream) Latest() time.Time {
	var all Period
	for _, host := range s.hosts {
		all.add(host.extent.Latest)
	}
	return all.Latest
}

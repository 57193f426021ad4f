package history

import (
	"maps"
	"slices"
	"time"

	"example.com/gctools/internal/store/recording"
	"example.com/gctools/telemetry"
)

// RecordingCoverage is what Reader.Gaps is for a history: it tells what a recording lacks.
type RecordingCoverage struct {
	finder  *recording.GapFinder
	hosts   map[string]*recordedHost
	damaged int
}

type recordedHost struct {
	extent span // from its earliest snapshot to its latest
	lacks  []span
	last   time.Time
}

// WhyNotRecorded is the reason for a gap in a recording.
const WhyNotRecorded = "it was not recorded"

// NewRecordingCoverage returns the coverage of a recording of which nothing has been read yet.
func NewRecordingCoverage(file *recording.File) *RecordingCoverage {
	return &RecordingCoverage{finder: file.NewGapFinder(), hosts: map[string]*recordedHost{}}
}

// Add takes the next snapshot, with the number of damaged lines so far.
func (c *RecordingCoverage) Add(s *telemetry.Snapshot, damaged int) {
	host := c.hosts[s.HostName]
	if host == nil {
		host = &recordedHost{extent: newSpan(s.Time, s.Time), last: s.Time}
		c.hosts[s.HostName] = host
	}
	if gap, found := c.finder.Next(s.HostName, s.Time); found {
		host.lacks = append(host.lacks, lacking("", gap.From, gap.To, WhyNotRecorded))
	} else if damaged > c.damaged {
		host.lacks = append(host.lacks, lacking("", earliest(host.last, s.Time), s.Time, "the recording is damaged"))
	}
	host.extent = newSpan(earliest(host.extent.From, s.Time), latest(host.extent.To, s.Time))
	host.last = s.Time
	c.damaged = damaged
}

// Gaps returns what each host lacks of a period. An open end of the period is that of the host's snapshots.
func (c *RecordingCoverage) Gaps(period Period) (gaps []Gap) {
	for _, name := range slices.Sorted(maps.Keys(c.hosts)) {
		host := c.hosts[name]
		if !period.From.IsZero() && period.From.Before(host.extent.From) {
			gaps = append(gaps, period.Lacks(name, period.From, host.extent.From, WhyNotRecorded)...)
		}
		for _, lack := range host.lacks {
			gaps = append(gaps, period.Lacks(name, lack.From, lack.To, lack.Lacks)...)
		}
		if end := latest(period.From, period.To); end.After(host.extent.To) {
			gaps = append(gaps, period.Lacks(name, host.extent.To, end, WhyNotRecorded)...)
		}
	}
	return gaps
}

package gcjobs

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/store/history"
	"example.com/gctools/internal/store/recording"
	"example.com/gctools/internal/words"
	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/accounting"
)

// A recordingSource has the jobs of every host in a recording.
type recordingSource struct {
	records
	first   time.Time
	last    *telemetry.Snapshot
	hosts   map[string]*telemetry.Snapshot // the last snapshot of each
	cards   map[string]*telemetry.Snapshot // the last that has each serial, in lower case
	stream  *recording.Stream
	leftOut history.Unplaced
}

func openRecording(c *urfave.Context) (source, error) {
	file, err := recording.Open(c.String("replay"))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	r := &recordingSource{last: file.Last.Snapshot, hosts: map[string]*telemetry.Snapshot{}}
	r.cards = map[string]*telemetry.Snapshot{}
	r.stream = file.Stream(0)
	trackers := map[string]*accounting.Tracker{}
	for entry := range r.stream.All() {
		if err := c.Err(); err != nil {
			return nil, err
		}
		if trackers[entry.HostName] == nil {
			trackers[entry.HostName] = &accounting.Tracker{}
		}
		r.first = cmp.Or(r.first, entry.Time)
		trackers[entry.HostName].Pace = entry.Pace
		r.hosts[entry.HostName] = entry.Snapshot
		r.noteCards(entry.Snapshot)
		r.records = append(r.records, trackers[entry.HostName].Observe(entry.Snapshot)...)
	}
	for _, tracker := range trackers {
		r.records = append(r.records, tracker.Running()...)
	}
	r.records = accounting.WithoutEchoes(r.records)
	if damaged := r.stream.Damaged(); damaged > 0 {
		cli.Note(c, "skipped %s of the recording", words.Count(damaged, "damaged line"))
	}
	if slices.ContainsFunc(r.records, func(job accounting.Job) bool { return job.Ended == nil }) {
		cli.Note(c, "a job that is shown as running was running when the recording ended, at %s",
			words.LocalTime(r.now()))
	}
	return r, r.stream.Err()
}

// noteCards remembers a snapshot for each serial.
func (r *recordingSource) noteCards(s *telemetry.Snapshot) {
	for i := range s.Devices {
		r.cards[strings.ToLower(s.Devices[i].Serial)] = s
	}
}

// chooseDevices drops the jobs of other devices. It resolves the list on each host by itself, since an id has another
// address on each.
func (r *recordingSource) chooseDevices(list string, filter *history.Filter) error {
	chosen := map[string]history.Devices{}
	for item := range strings.SplitSeq(list, ",") {
		var firstErr error
		found := false
		for _, name := range slices.Sorted(maps.Keys(r.hosts)) {
			last := func() (*telemetry.Snapshot, error) { return r.hosts[name], nil }
			more, err := history.ParseDevices(item, r.hasCard, last)
			firstErr = cmp.Or(firstErr, err)
			found = found || err == nil
			chosen[name] = history.Devices{
				Addresses: append(chosen[name].Addresses, more.Addresses...),
				Serials:   append(chosen[name].Serials, more.Serials...),
			}
		}
		if !found {
			return firstErr
		}
	}
	var kept records
	for _, job := range r.records {
		devices := chosen[job.Host]
		if devices.HeldBy(&job) {
			kept = append(kept, job)
		} else if devices.MayBeHeldBy(&job) && filter.Matches(&job) {
			r.leftOut.Add(job.Started, job.LastCounted())
		}
	}
	r.records = kept
	return nil
}

func (r *recordingSource) hasCard(serial string) (bool, error) {
	s := r.cards[strings.ToLower(serial)]
	if s == nil {
		return false, nil
	}
	return history.HasCard(s, serial)
}

func (r *recordingSource) unplaced() (string, history.Unplaced) { return r.last.HostName, r.leftOut }

func (r *recordingSource) gaps(period history.Period) ([]telemetry.Gap, error) {
	from := period.From
	for _, job := range r.records { // An allocation counts from its start, which may be before the recording's.
		isEarliest := from.IsZero() || job.Started.Before(from)
		if period.From.IsZero() && isEarliest && job.IsAllocation() && job.Started.Before(r.first) {
			from = job.Started
		}
	}
	return r.stream.Gaps(from, period.To), nil
}

func (r *recordingSource) now() time.Time         { return r.last.Time }
func (r *recordingSource) catchUp() (bool, error) { return false, nil }
func (r *recordingSource) close()                 {}

package gcjobs

import (
	"maps"
	"slices"
	"time"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/driver"
	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/fleet"
	"example.com/gctools/internal/store/history"
	"example.com/gctools/internal/store/recording"
	"example.com/gctools/internal/words"
	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/accounting"
)

// A recordingSource has the jobs of every host in a recording.
type recordingSource struct {
	records
	last   *telemetry.Snapshot
	hosts  map[string]*telemetry.Snapshot // the last snapshot of each
	stream *recording.Stream
}

func openRecording(c *urfave.Context) (source, error) {
	file, err := recording.Open(c.String("replay"))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	r := &recordingSource{last: file.Last.Snapshot, hosts: map[string]*telemetry.Snapshot{}}
	r.stream = file.Stream(0)
	trackers := map[string]*accounting.Tracker{}
	for entry := range r.stream.All() {
		if err := c.Err(); err != nil {
			return nil, err
		}
		if trackers[entry.HostName] == nil {
			trackers[entry.HostName] = &accounting.Tracker{}
		}
		trackers[entry.HostName].Pace = entry.Pace
		r.hosts[entry.HostName] = entry.Snapshot
		r.records = append(r.records, trackers[entry.HostName].Observe(entry.Snapshot)...)
	}
	for _, tracker := range trackers {
		r.records = append(r.records, tracker.Running()...)
	}
	if damaged := r.stream.Damaged(); damaged > 0 {
		cli.Note(c, "skipped %s of the recording", words.Count(damaged, "damaged line"))
	}
	if slices.ContainsFunc(r.records, func(job accounting.Job) bool { return job.Ended == nil }) {
		cli.Note(c, "a job that is shown as running was running when the recording ended, at %s",
			words.LocalTime(r.now()))
	}
	return r, r.stream.Err()
}

// keepJobsOn applies -d to each host by itself, since a card's address is also that of other hosts' cards.
func (r *recordingSource) keepJobsOn(list string) error {
	chosen := map[string][]driver.Address{}
	selection := fleet.NewSelection(list)
	for _, name := range slices.Sorted(maps.Keys(r.hosts)) {
		for _, d := range selection.From(name, r.hosts[name]) {
			chosen[name] = append(chosen[name], d.Address)
		}
	}
	r.records = slices.DeleteFunc(r.records, func(job accounting.Job) bool {
		return !slices.ContainsFunc(job.Devices, func(a driver.Address) bool { return slices.Contains(chosen[job.Host], a) })
	})
	return selection.Err()
}

func (r *recordingSource) gaps(period history.Period) ([]telemetry.Gap, error) {
	return r.stream.Gaps(period.From, period.To), nil
}

func (r *recordingSource) now() time.Time                         { return r.last.Time }
func (r *recordingSource) snapshot() (*telemetry.Snapshot, error) { return r.last, nil }
func (r *recordingSource) catchUp() (bool, error)                 { return false, nil }
func (r *recordingSource) close()                                 {}

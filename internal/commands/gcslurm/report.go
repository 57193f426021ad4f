package gcslurm

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"example.com/gctools/internal/schedulers/slurm"
	"example.com/gctools/internal/store/history"
	"example.com/gctools/internal/view/jobreport"
	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/accounting"
)

// logReport logs one line about what the job used.
func (s *script) logReport(note *slurm.Note) {
	jobs, gaps, err := s.readRecords(note.Started)
	for i := range jobs {
		s.log("%s: %s", jobreport.Title(&jobs[i]), jobreport.Summary(&jobs[i]))
	}
	for _, lack := range telemetry.DescribeGaps(gaps, false) {
		s.log("%s", lack)
	}
	if len(jobs) > 0 || len(note.IPUs) == 0 {
		return
	}
	why := "the exporter did not see it attach"
	if errors.Is(err, history.ErrNone) {
		why = "gc-exporter keeps no history here"
	} else if err != nil {
		why = err.Error()
	}
	held := jobreport.Seconds(time.Since(note.Started).Seconds())
	s.log("it was given %s for %s; there is no report, since %s", strings.Join(note.IPUs, ","), held, why)
}

// readRecords returns the job's records since its prolog, which leaves out the earlier runs of a requeued job, and
// what the history lacks of that time. It sets no deadline, since the reader limits its wait for the exporter, and
// then reads the files.
func (s *script) readRecords(since time.Time) ([]accounting.Job, []telemetry.Gap, error) {
	reader, err := history.Open(s.c.Context, s.host.StateDir)
	if err != nil {
		return nil, nil, err
	}
	defer reader.Close()
	if !reader.Live {
		s.catchUp(reader)
	}

	// Newer versions of Slurm name a job's cgroup, and so its record, by an opaque id.
	names := slices.Compact([]string{s.job, cmp.Or(s.opaqueID, s.job)})
	period := history.Period{From: since}
	var records []accounting.Job
	for _, name := range names {
		for record, err := range reader.Jobs(history.Filter{Name: name, Period: period}) {
			if err != nil {
				return nil, nil, err
			}
			if string(record.SlurmJob) == name { // The filter also takes the name for a pid.
				records = append(records, record)
			}
		}
	}
	gaps, err := reader.Gaps(s.host.Name, history.OfJobs, period)
	return accounting.MergeJobs(records), gaps, err
}

// catchUp looks at the host in the exporter's place, since the files still show the job as running.
func (s *script) catchUp(reader *history.Reader) {
	snapshot, err := s.host.Snapshot(s.c.Context)
	if err != nil {
		s.log("its report may show it as running: %v", err)
		return
	}
	reader.CatchUp(snapshot)
}

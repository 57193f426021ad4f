package gcslurm

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"example.com/gctools/internal/history"
	"example.com/gctools/internal/jobreport"
	"example.com/gctools/internal/slurm"
	"example.com/gctools/telemetry"
)

// reportTimeout keeps an exporter that hangs from delaying the reset for long.
const reportTimeout = 2 * time.Second

// logReport logs one line about what the job used.
func (s *script) logReport(note *slurm.Note) {
	jobs, err := s.readRecords(note.Started)
	for i := range jobs {
		s.log("%s: %s", jobreport.Title(&jobs[i]), jobreport.Summary(&jobs[i]))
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

// readRecords returns the job's records since its prolog, which leaves out the earlier runs of a requeued job.
func (s *script) readRecords(since time.Time) ([]telemetry.Job, error) {
	ctx, cancel := context.WithTimeout(s.c.Context, reportTimeout)
	defer cancel()
	reader, err := history.Open(ctx, s.host.StateDir)
	if err != nil {
		return nil, err
	}
	defer reader.Close()

	// Newer versions of Slurm name a job's cgroup, and so its record, by an opaque id.
	names := slices.Compact([]string{s.job, cmp.Or(os.Getenv("SLURM_JOB_SLUID"), s.job)})
	var records []telemetry.Job
	for _, name := range names {
		for record, err := range reader.Jobs(history.Filter{Name: name, Period: history.Period{From: since}}) {
			if err != nil {
				return nil, err
			}
			if string(record.SlurmJob) == name { // The filter also takes the name for a pid.
				records = append(records, record)
			}
		}
	}
	return telemetry.MergeJobs(records), nil
}

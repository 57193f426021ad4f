package history

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"example.com/gctools/telemetry/accounting"
)

// threeDaysOfJobs has the Slurm jobs 0 to 2 on each day. The last day's file has no index.
func threeDaysOfJobs(t *testing.T) *Reader {
	dir := t.TempDir()
	store, err := OpenStore(Options{StateDir: dir, MaxAge: 10 * day, MaxSize: 1 << 30})
	check(t, err)
	defer store.Close()
	for n := range 9 {
		when := at(0).Add(time.Duration(n/3) * day)
		job := accounting.Job{
			ID: fmt.Sprint("record", n), SlurmJob: accounting.Text(fmt.Sprint(n % 3)), PIDs: []int{1}, Started: when, Ended: &when,
		}
		check(t, store.AddJobs(when, []accounting.Job{job}))
	}
	reader, err := Open(t.Context(), dir)
	check(t, err)
	t.Cleanup(func() { reader.Close() })
	return reader
}

func TestSlurmJobsAreFoundByNumberAlone(t *testing.T) {
	var ids []string
	for job, err := range threeDaysOfJobs(t).SlurmJobs([]string{"1", "9", ""}) {
		check(t, err)
		ids = append(ids, job.ID)
	}
	if !slices.Equal(ids, []string{"record1", "record4", "record7"}) {
		t.Errorf("got %q", ids)
	}
}

func TestASearchStopsWhenItsCallerHasGone(t *testing.T) {
	reader := threeDaysOfJobs(t)
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		reader.StopAt(ctx)
		cancel()
		synctest.Wait()
	})
	if _, err := reader.Tally(Filter{}, ByUser); err == nil {
		t.Error("the search went on")
	}
}

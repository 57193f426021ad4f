package history

import (
	"slices"

	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/accounting"
)

// CatchUp continues the open records with the caller's own snapshot of the host, for when the exporter did not answer.
// It ends the jobs that are gone, and adds those that have started since. The time in between counts as unobserved.
func (r *Reader) CatchUp(s *telemetry.Snapshot) {
	var tracker accounting.Tracker
	seen, unseen := splitBySight(r.saved.Running, s)
	tracker.Resume(seen)
	finished := tracker.Observe(withEndedNotes(s, r.stateDir))
	if r.saved.lost {
		for _, job := range tracker.Running() {
			*r.damage = append(*r.damage, lacking(OfJobs, job.Started, s.Time, whyStateLost))
		}
	}
	r.recent = slices.Concat(r.saved.Finished, finished, unseen, tracker.Running())
	telemetry.Clean(&r.recent)
}

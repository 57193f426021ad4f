package history

import (
	"cmp"
	"slices"

	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/accounting"
	"example.com/gctools/telemetry/allocation"
)

// withEndedNotes returns a snapshot for the tracker, which also lists the allocations that have ended. They are read
// after those that run, so that one which ends meanwhile is not missed.
func withEndedNotes(s *telemetry.Snapshot, stateDir string) *telemetry.Snapshot {
	// Without its note, an allocation ends when it was last seen.
	ended, _ := allocation.FolderIn(stateDir).Ended(s.Boot.ID, s.Allocations)
	if len(ended) == 0 {
		return s
	}
	telemetry.Clean(&ended)
	listed := *s
	listed.Allocations = slices.Concat(ended, s.Allocations)
	return &listed
}

// forgetNotes removes the notes that have no more to add to the saved records.
func (r *Recorder) forgetNotes(saved accounting.OpenRecords) (err error) {
	for _, id := range saved.SettledNotes() {
		err = cmp.Or(err, allocation.FolderIn(r.options.StateDir).Forget(id))
	}
	return err
}

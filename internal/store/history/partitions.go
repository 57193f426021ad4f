package history

import (
	"fmt"

	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/accounting"
)

// onlyPartition returns the one partition of an IPU-POD that a snapshot is limited to, or else "".
func onlyPartition(s *telemetry.Snapshot) string {
	if s.AllPartitions || len(s.Devices) == 0 {
		return ""
	}
	return s.Devices[0].Partition
}

// IsOfOnePartition reports whether the exporter last watched only one partition of an IPU-POD.
func (r *Reader) IsOfOnePartition() bool { return r.saved.Partition != "" }

// OtherPartition says why the history lacks the jobs of a snapshot's IPUs, or returns "" if it does not.
func (r *Reader) OtherPartition(s *telemetry.Snapshot) string {
	watched := r.saved.Partition
	chosen := onlyPartition(s)
	switch {
	case watched == "":
		return ""
	case s.AllPartitions:
		return fmt.Sprintf("the history is only of partition %s", watched)
	case chosen != "" && chosen != watched:
		return fmt.Sprintf("the history is of partition %s, and not of %s", watched, chosen)
	}
	return ""
}

// splitBySight returns the open records that a snapshot can continue, and those of partitions that it does not show.
func splitBySight(records []accounting.Job, s *telemetry.Snapshot) (seen, unseen []accounting.Job) {
	for _, job := range records {
		if job.Partition == "" || s.AllPartitions || string(job.Partition) == onlyPartition(s) {
			seen = append(seen, job)
		} else {
			unseen = append(unseen, job)
		}
	}
	return seen, unseen
}

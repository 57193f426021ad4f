package dashboard

import (
	"fmt"
	"time"

	"example.com/gctools/driver"
	"example.com/gctools/internal/view/fields"
	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/allocation"
)

// holderFor returns what stands for an allocation in the columns of a holder. It has no pid, and the job's name in
// place of a command.
func holderFor(a *allocation.Allocation) driver.Holder {
	return driver.Holder{
		User: a.User, UID: a.UID, Command: a.SlurmName, SlurmJob: a.SlurmJob,
		PodUID: a.PodUID, PodNamespace: a.PodNamespace, PodName: a.PodName,
	}
}

// beginningOf returns when an allocation began, by the snapshot's clock. It is zero if that is not known.
func beginningOf(s *telemetry.Snapshot, a *allocation.Allocation) time.Time {
	age, known := s.AgeOf(a)
	if !known {
		return time.Time{}
	}
	return s.Time.Add(-age)
}

// describeAllocation says whose an allocation is, and how many of its IPUs are not open.
func describeAllocation(s *telemetry.Snapshot, a *allocation.Allocation) line {
	text := line{plain.Of("allocated to " + fields.Allocation(s, a))}
	if ids := s.UnopenedOf(a); len(ids) > 0 {
		text = append(text, plain.Of("  "), unopenedMark.With(fmt.Sprintf("%d of its %d unopened", len(ids), len(a.Devices))))
	}
	return text
}
